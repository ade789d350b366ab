package outside

import dev.pumphouse.client.Pumphouse
import java.io.IOException
import java.io.Serializable

data class Word(val text: String, val letters: List<Char>) : Serializable

@JvmRecord data class Point(val x: Int, val y: Int)

object Registry

data object Empty : Serializable

class Parser {
    companion object
}

interface Converter {
    @Throws(IOException::class) fun convertText(text: String): String

    fun getPid(): Long
}

class UpperCaseConverter : Converter {
    override fun convertText(text: String) = text.ifEmpty { throw IOException("empty text") }.uppercase()

    override fun getPid() = ProcessHandle.current().pid()
}

fun main() {
    Pumphouse.builder().maxWorkers(1).maxTasksPerWorker(100).embedded().use { house ->
        val suffix = "!"
        println(house.map(listOf("a", "bc")) { _, text -> Word(text + suffix, text.toList()) }.results())
        println("unit: " + (house.submit { runtime -> runtime.log("no result") }.await() === Unit))

        val objects = listOf(Registry, Empty, Parser)
        println("objects: " + house.submit { objects }.await().zip(objects) { copy, original -> copy === original })
        println("record: " + house.submit { Point(1, 2) }.await())

        val counts = buildMap { put("a", 1) }
        val views = listOf(counts.keys, counts.values, mutableListOf("a", "b").subList(1, 2), 1 to "one")
        println("views: " + house.submit { views }.await())

        var callCount = 0
        println("captured var: ${house.submit { ++callCount }.await()} in the task, $callCount here")

        val converter = house.createProxy(Converter::class.java) { UpperCaseConverter() }
        val isOtherProcess = converter.getPid() != ProcessHandle.current().pid()
        println("proxy: ${converter.convertText("hello")}, in another process: $isOtherProcess")
        try {
            converter.convertText("")
        } catch (exception: IOException) {
            println("declared exception: " + exception.message)
        }
    }
}
