// Package docs checks README.md and the pages under docs against the product.
//
// Its plain tests follow every link and keep the properties in step with the source. With the
// tag docs it also runs each fenced block of shell, SQL or Python, and type-checks each of Go.
// What a page takes for granted is in testdata. A comment on the line before a block, which
// readers do not see, says that the block is treated otherwise:
//
//	<!-- test: needs a Kafka broker -->   only its syntax is checked
//	<!-- test: shows a form -->           likewise, since it has placeholders
//	<!-- test: installs -->               each line is a way to install, after which the page is followed
package docs
