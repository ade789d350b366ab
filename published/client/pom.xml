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

  <artifactId>pumphouse-client</artifactId>
  <description>The library that applications use</description>

  <properties>
    <module.name>dev.pumphouse.client</module.name>
    <internal>false</internal>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.pumphouse</groupId>
      <artifactId>pumphouse-worker</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.pumphouse</groupId>
      <artifactId>pumphouse-libraries</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.pumphouse.unshaded</groupId>
      <artifactId>pumphouse-client</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>io.opentelemetry</groupId>
      <artifactId>opentelemetry-api</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>../../client/src/main/java</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <configuration>
          <artifactSet>
            <includes>
              <include>dev.pumphouse.unshaded:pumphouse-client</include>
            </includes>
          </artifactSet>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
