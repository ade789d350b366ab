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

  <artifactId>pumphouse-bench</artifactId>
  <description>Benchmarks beside the peers, and checks at scale. bin/bench runs them</description>

  <properties>
    <module.name>dev.pumphouse.bench</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.pumphouse</groupId>
      <artifactId>pumphouse-cli</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.pumphouse</groupId>
      <artifactId>pumphouse-testkit</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
    </dependency>
  </dependencies>

  <build>
    <finalName>pumphouse-bench</finalName>
  </build>
</project>
