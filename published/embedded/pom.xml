<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.pumphouse</groupId>
    <artifactId>pumphouse-published</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>pumphouse-embedded</artifactId>
  <description>A coordinator and an agent inside the application</description>

  <properties>
    <module.name>dev.pumphouse.embedded</module.name>
    <internal>false</internal>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.pumphouse</groupId>
      <artifactId>pumphouse-client</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.pumphouse.unshaded</groupId>
      <artifactId>pumphouse-embedded</artifactId>
      <optional>true</optional>
    </dependency>
    <!-- These two cannot be relocated: their native libraries name their classes. -->
    <dependency>
      <groupId>org.xerial</groupId>
      <artifactId>sqlite-jdbc</artifactId>
    </dependency>
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna</artifactId>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>../../embedded/src/main/java</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <configuration>
          <artifactSet>
            <includes>
              <include>dev.pumphouse.unshaded:pumphouse-embedded</include>
              <include>dev.pumphouse:pumphouse-agent</include>
              <include>dev.pumphouse:pumphouse-coordinator</include>
              <include>com.cronutils:*</include>
              <include>com.github.ben-manes.caffeine:*</include>
            </includes>
          </artifactSet>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
