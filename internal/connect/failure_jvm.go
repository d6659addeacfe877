package connect

import (
	"regexp"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/connect/translate"
	"github.com/iskra-engine/iskra/internal/pyworker"
)

const (
	jvmClient = " jvm/" // is in the client type of every JVM client

	// LauncherClient is in that of an application which `iskra submit` runs.
	LauncherClient = "iskra-launcher"
)

var syntaxError = regexp.MustCompile(`(?s)^\[PARSE_SYNTAX_ERROR] Syntax error at or near (.*?)\. SQLSTATE`)

// withCauses lists an error, and then the exceptions of a user's function that led to it.
func withCauses(e *pb.FetchErrorDetailsResponse_Error, cause *pyworker.Thrown) []*pb.FetchErrorDetailsResponse_Error {
	chain := []*pb.FetchErrorDetailsResponse_Error{e}
	for ; cause != nil; cause = cause.Cause {
		e.CauseIdx = new(int32(len(chain)))
		e = &pb.FetchErrorDetailsResponse_Error{ErrorTypeHierarchy: cause.Classes, Message: cause.Message}
		if cause.Condition != "" {
			e.SparkThrowable = &pb.FetchErrorDetailsResponse_SparkThrowable{ErrorClass: &cause.Condition}
		}
		for _, f := range cause.Stack {
			e.StackTrace = append(e.StackTrace, &pb.FetchErrorDetailsResponse_StackTraceElement{
				DeclaringClass: f.Class, MethodName: f.Method, FileName: &f.File, LineNumber: f.Line,
			})
		}
		chain = append(chain, e)
	}
	return chain
}

// wordForJVM keeps Iskra's messages. For most classes the JVM client drops the message, and fills in Spark's
// template for the condition, which fails unless it has all of that template's parameters. The launcher has it
// take a message as it is. Any other client is given a condition whose template is only a message.
func wordForJVM(chain []*pb.FetchErrorDetailsResponse_Error, launcher bool) {
	const onlyMessage = "_LEGACY_ERROR_TEMP_3100"
	for _, e := range chain {
		t := e.SparkThrowable
		if t == nil {
			t = &pb.FetchErrorDetailsResponse_SparkThrowable{ErrorClass: new(onlyMessage)}
		}
		switch class := e.ErrorTypeHierarchy[0]; {
		case launcher:
			t.MessageParameters = map[string]string{LauncherClient: e.Message}
		case class == sparkException[0] || class == handleException[0] || class == translate.StreamException: // these keep theirs
		case syntaxError.MatchString(e.Message): // whose SQLSTATE the client takes only from the condition
			t.MessageParameters = map[string]string{"error": syntaxError.FindStringSubmatch(e.Message)[1], "hint": ""}
		default:
			t.ErrorClass, t.MessageParameters, t.QueryContexts = new(onlyMessage), map[string]string{"message": e.Message}, nil
		}
		e.SparkThrowable = t
	}
}
