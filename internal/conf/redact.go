package conf

import "regexp"

// sensitive is Spark's default spark.redaction.regex, which applies to keys and values alike.
var sensitive = regexp.MustCompile(`(?i)secret|password|token|access[.]?key`)

// Redacted returns a property's value, or a stand-in if it looks like a credential.
func Redacted(key, value string) string {
	if sensitive.MatchString(key) || sensitive.MatchString(value) {
		return "(redacted)"
	}
	return value
}
