package types

var sqlStates = map[string]string{
	"UNSUPPORTED_FEATURE": "0A000",
}
