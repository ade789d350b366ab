<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.pumphouse</groupId>
    <artifactId>pumphouse-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <!-- Applications depend on the relocated artifact of this name, from ../published. -->
  <groupId>dev.pumphouse.unshaded</groupId>
  <artifactId>pumphouse-embedded</artifactId>
  <description>A coordinator and an agent inside the application</description>

  <properties>
    <module.name>dev.pumphouse.embedded</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.pumphouse.unshaded</groupId>
      <artifactId>pumphouse-client</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.pumphouse</groupId>
      <artifactId>pumphouse-coordinator</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.pumphouse</groupId>
      <artifactId>pumphouse-agent</artifactId>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-inprocess</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <!-- What `pumphouse classpath` prints. -->
            <id>list-libraries</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <prefix>lib</prefix>
              <fileSeparator>/</fileSeparator>
              <pathSeparator>,</pathSeparator>
              <outputFile>${project.build.outputDirectory}/dev/pumphouse/embedded/libraries.txt</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
