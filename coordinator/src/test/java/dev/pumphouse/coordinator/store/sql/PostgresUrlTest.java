package dev.pumphouse.coordinator.store.sql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Only parses URLs: it resolves no name and opens no connection. */
class PostgresUrlTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          db.test/jobs                                                   | true
          192.0.2.1:5432/jobs                                            | true
          [2001:db8::1]:5432/jobs                                        | true
          127.0.0.1.db.test/jobs                                         | true
          localhost,db.test/jobs                                         | true
          localhost/jobs?host=db.test                                    | true
          localhost/jobs?PGHOST=db.test                                  | true
          db.test/jobs?password=sslmode=disable                          | true
          db.test/jobs?sslfactory=org.postgresql.ssl.DefaultJavaSSLFactory | true
          db.test/jobs?sslmode=require                                   | false
          db.test/jobs?ssl=false                                         | false
          db.test/jobs?ssl                                               | false
          localhost/jobs                                                 | false
          127.0.0.2:5433,[::1]:5432,[::1]/jobs                           | false
          """)
  void verifyFullIsAddedUnlessAllHostsAreLoopbackOrTheUrlChooses(String url, boolean expected) {
    assertThat(new Postgres("jdbc:postgresql://" + url).defaultsToVerifiedTls())
        .isEqualTo(expected);
  }
}
