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

  <artifactId>pumphouse-published</artifactId>
  <packaging>pom</packaging>
  <description>The artifacts that applications depend on, in which third-party packages are relocated</description>

  <!-- Each module declares what it bundles as optional, so that no application inherits it. -->
  <modules>
    <module>libraries</module>
    <module>client</module>
    <module>embedded</module>
  </modules>

  <properties>
    <!-- A source directory here serves only the sources and Javadoc jars. -->
    <maven.main.skip>true</maven.main.skip>
    <spotless.check.skip>true</spotless.check.skip>
  </properties>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <configuration>
            <!-- Otherwise a second build would shade the output of the first. -->
            <forceCreation>true</forceCreation>
          </configuration>
          <executions>
            <execution>
              <!-- Other modules compile against the shaded jars, so they must exist in `mvn test` too. -->
              <id>default-jar</id>
              <phase>process-resources</phase>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.2</version>
          <configuration>
            <createDependencyReducedPom>false</createDependencyReducedPom>
            <transformers>
              <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
              <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                <manifestEntries>
                  <Manifest-Version>1.0</Manifest-Version>
                  <Implementation-Title>${project.artifactId}</Implementation-Title>
                  <Implementation-Version>${project.version}</Implementation-Version>
                  <Automatic-Module-Name>${module.name}</Automatic-Module-Name>
                </manifestEntries>
              </transformer>
            </transformers>
            <filters>
              <filter>
                <artifact>*:*</artifact>
                <excludes>
                  <exclude>**/module-info.class</exclude>
                  <exclude>**/*.proto</exclude>
                  <exclude>META-INF/MANIFEST.MF</exclude>
                  <exclude>META-INF/*.properties</exclude>
                  <exclude>META-INF/native-image/**</exclude>
                  <exclude>META-INF/proguard/**</exclude>
                  <exclude>META-INF/services/reactor.*</exclude>
                  <!-- 4 MB that every session would hash and upload. Those systems use the JDK's TLS. -->
                  <exclude>META-INF/native/*_osx_*</exclude>
                  <exclude>META-INF/native/*_windows_*</exclude>
                  <exclude>dev/pumphouse/embedded/libraries.txt</exclude>
                </excludes>
              </filter>
              <filter>
                <!-- Guava's jar has the same file. -->
                <artifact>com.google.guava:failureaccess</artifact>
                <excludes>
                  <exclude>META-INF/LICENSE</exclude>
                </excludes>
              </filter>
            </filters>
            <relocations>
              <relocation>
                <pattern>com.cronutils.</pattern>
                <shadedPattern>dev.pumphouse.shaded.com.cronutils.</shadedPattern>
              </relocation>
              <relocation>
                <pattern>com.github.benmanes.caffeine.</pattern>
                <shadedPattern>dev.pumphouse.shaded.com.github.benmanes.caffeine.</shadedPattern>
              </relocation>
              <relocation>
                <pattern>com.google.common.</pattern>
                <shadedPattern>dev.pumphouse.shaded.com.google.common.</shadedPattern>
              </relocation>
              <relocation>
                <pattern>com.google.gson.</pattern>
                <shadedPattern>dev.pumphouse.shaded.com.google.gson.</shadedPattern>
              </relocation>
              <relocation>
                <pattern>com.google.protobuf.</pattern>
                <shadedPattern>dev.pumphouse.shaded.com.google.protobuf.</shadedPattern>
              </relocation>
              <relocation>
                <pattern>com.google.thirdparty.</pattern>
                <shadedPattern>dev.pumphouse.shaded.com.google.thirdparty.</shadedPattern>
              </relocation>
              <relocation>
                <pattern>io.grpc.</pattern>
                <shadedPattern>dev.pumphouse.shaded.io.grpc.</shadedPattern>
              </relocation>
              <relocation>
                <pattern>io.perfmark.</pattern>
                <shadedPattern>dev.pumphouse.shaded.io.perfmark.</shadedPattern>
              </relocation>
              <relocation>
                <!-- Netty derives the names of its native libraries from the name of its package. -->
                <pattern>META-INF/native/libio_grpc_</pattern>
                <shadedPattern>META-INF/native/libdev_pumphouse_shaded_io_grpc_</shadedPattern>
                <rawString>true</rawString>
              </relocation>
            </relocations>
          </configuration>
          <executions>
            <execution>
              <phase>compile</phase>
              <goals>
                <goal>shade</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
