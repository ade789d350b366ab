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

  <!-- Separate from the client's jar, so that a worker that loads only API classes opens a small file. -->
  <artifactId>pumphouse-libraries</artifactId>
  <description>The protocol, with relocated gRPC, protobuf, Guava and Netty. It has no API</description>

  <properties>
    <module.name>dev.pumphouse.libraries</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.pumphouse</groupId>
      <artifactId>pumphouse-proto</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-inprocess</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-util</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <configuration>
          <artifactSet>
            <includes>
              <include>dev.pumphouse:pumphouse-proto</include>
              <include>com.google.code.gson:gson</include>
              <include>com.google.guava:*</include>
              <include>com.google.protobuf:*</include>
              <include>io.grpc:*</include>
              <include>io.perfmark:*</include>
            </includes>
          </artifactSet>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
