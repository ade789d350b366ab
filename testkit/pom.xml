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

  <artifactId>pumphouse-testkit</artifactId>
  <description>A private PostgreSQL server, for tests and benchmarks</description>

  <properties>
    <module.name>dev.pumphouse.testkit</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
