/** Extracts the text of a directory of PDFs. Start reading at {@code Documents}. */
@NullMarked
package dev.pumphouse.examples.documents;

import org.jspecify.annotations.NullMarked;
