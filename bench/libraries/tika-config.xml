<?xml version="1.0" encoding="UTF-8"?>
<properties>
  <parsers>
    <!-- Tika's default parsers, except those that run external programs. -->
    <parser class="org.apache.tika.parser.DefaultParser">
      <parser-exclude class="org.apache.tika.parser.external.CompositeExternalParser"/>
      <parser-exclude class="org.apache.tika.parser.ocr.TesseractOCRParser"/>
    </parser>
  </parsers>

  <!-- Only PipesParser reads the rest. -->
  <fetchers>
    <fetcher class="org.apache.tika.pipes.fetcher.fs.FileSystemFetcher">
      <name>files</name>
      <basePath>/</basePath>
    </fetcher>
  </fetchers>
  <pipes>
    <!-- Returns each text to the caller, in place of passing it to an emitter. -->
    <maxForEmitBatchBytes>-1</maxForEmitBatchBytes>
  </pipes>
</properties>
