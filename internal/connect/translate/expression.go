package translate

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/jvmudf"
	"github.com/iskra-engine/iskra/internal/sql/parse"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// expression translates an expression.
func (t *translator) expression(m *pb.Expression) (_ ast.Expr, err error) {
	defer recoverFailure(&err)
	return t.expr(m), nil
}

func (t *translator) exprs(ms []*pb.Expression) []ast.Expr { return each(ms, t.expr) }

func (t *translator) optionalExpr(m *pb.Expression) ast.Expr {
	if m == nil {
		return nil
	}
	return t.expr(m)
}

func (t *translator) expr(m *pb.Expression) ast.Expr {
	var at ast.At
	if origin := m.GetCommon().GetOrigin().GetPythonOrigin(); origin != nil {
		at = t.action.Called(origin.Fragment, origin.CallSite)
	}
	switch e := m.GetExprType().(type) {
	case *pb.Expression_Literal_:
		return literalOf(e.Literal)
	case *pb.Expression_UnresolvedAttribute_:
		return t.attribute(at, e.UnresolvedAttribute)
	case *pb.Expression_UnresolvedStar_:
		return starOf(at, e.UnresolvedStar)
	case *pb.Expression_UnresolvedRegex_:
		return regexColumns(at, e.UnresolvedRegex)
	case *pb.Expression_ExpressionString_:
		return must(t.action.Parse(parse.Expression, e.ExpressionString.Expression))
	case *pb.Expression_UnresolvedFunction_:
		return t.function(at, e.UnresolvedFunction)
	case *pb.Expression_CallFunction:
		name := must(nameParts(e.CallFunction.FunctionName))
		call := &ast.Call{At: at, Name: name[len(name)-1], Args: t.exprs(e.CallFunction.Arguments)}
		if len(name) > 1 {
			call.Qualifier = name[:len(name)-1]
		}
		return call
	case *pb.Expression_CommonInlineUserDefinedFunction:
		call := must(t.userFunction(e.CommonInlineUserDefinedFunction))
		call.At = at
		return call
	case *pb.Expression_TypedAggregateExpression:
		return ofRow(scalaFunction(e.TypedAggregateExpression.GetScalarScalaUdf()), jvmudf.Aggregate)
	case *pb.Expression_NamedArgumentExpression:
		return &ast.NamedArgument{At: at, Name: e.NamedArgumentExpression.Key, Value: t.expr(e.NamedArgumentExpression.Value)}
	case *pb.Expression_Alias_:
		return t.alias(e.Alias)
	case *pb.Expression_Cast_:
		return t.cast(at, e.Cast)
	case *pb.Expression_LambdaFunction_:
		return &ast.Lambda{At: at, Body: t.expr(e.LambdaFunction.Function), Parameters: each(e.LambdaFunction.Arguments,
			func(v *pb.Expression_UnresolvedNamedLambdaVariable) string { return variableName(v)[0] })}
	case *pb.Expression_UnresolvedNamedLambdaVariable_:
		return &ast.Column{At: at, Name: variableName(e.UnresolvedNamedLambdaVariable)}
	case *pb.Expression_Window_:
		return t.window(at, e.Window)
	case *pb.Expression_UnresolvedExtractValue_:
		return &ast.Index{At: at, Base: t.expr(e.UnresolvedExtractValue.Child), Index: t.expr(e.UnresolvedExtractValue.Extraction)}
	case *pb.Expression_UpdateFields_:
		u := e.UpdateFields
		return &ast.UpdateField{At: at, Struct: t.expr(u.StructExpression), Path: must(nameParts(u.FieldName)), Value: t.optionalExpr(u.ValueExpression)}
	case *pb.Expression_SubqueryExpression:
		return t.subquery(at, e.SubqueryExpression)
	case *pb.Expression_SortOrder_:
		panic(refusal("UNSUPPORTED_EXPR_FOR_OPERATOR", "asc and desc can only be applied to a whole key of a sort, a window or a repartition by range."))
	}
	panic(unknownCase("expression", m, "expr_type"))
}

func (t *translator) attribute(at ast.At, m *pb.Expression_UnresolvedAttribute) *ast.Column {
	strict, _ := t.sql.Property("spark.sql.analyzer.strictDataFrameColumnResolution")
	return &ast.Column{
		At: at, Name: must(nameParts(m.UnparsedIdentifier)), PlanID: planID(m.PlanId),
		OrByName: strings.EqualFold(strict, "false"), Hidden: m.GetIsMetadataColumn(),
	}
}

// planID makes room for none, since clients count from zero.
func planID(id *int64) ast.PlanID {
	if id == nil {
		return 0
	}
	return ast.PlanID(*id + 1)
}

// nameParts splits a name at the dots outside backquotes. Unlike in SQL, a part
// needs none for spaces or signs.
func nameParts(name string) ([]string, error) {
	var parts []string
	for rest := name; ; {
		part, after, more := strings.Cut(rest, ".")
		valid := !strings.Contains(part, "`") && (part != "" || name == "")
		if m := quotedPart.FindStringSubmatch(rest); m != nil {
			part, after, more, valid = strings.ReplaceAll(m[1], "``", "`"), rest[len(m[0]):], m[2] != "", true
		}
		if !valid {
			return nil, types.Errorf("INVALID_ATTRIBUTE_NAME_SYNTAX", "The name %q has an empty part, or backquotes that are not around a whole part.", name)
		}
		if parts, rest = append(parts, part), after; !more {
			return parts, nil
		}
	}
}

var (
	quotedPart  = regexp.MustCompile("^`((?:[^`]|``)*)`(\\.|$)")
	quotedRegex = regexp.MustCompile("(?s)^(?:(.+)\\.)?`(.+)`$")
)

func starOf(at ast.At, m *pb.Expression_UnresolvedStar) *ast.Star {
	star := &ast.Star{At: at, PlanID: planID(m.PlanId)}
	if m.UnparsedTarget != nil {
		qualifier, ok := strings.CutSuffix(*m.UnparsedTarget, ".*")
		if !ok {
			panic(malformed("The target of a star must end with .*, but is %q.", *m.UnparsedTarget))
		}
		star.Qualifier = must(nameParts(qualifier))
	}
	return star
}

func regexColumns(at ast.At, m *pb.Expression_UnresolvedRegex) ast.Expr {
	parts := quotedRegex.FindStringSubmatch(m.ColName)
	switch {
	case parts == nil:
		return &ast.Column{At: at, Name: must(nameParts(m.ColName)), PlanID: planID(m.PlanId)}
	case parts[1] == "":
		return &ast.Star{At: at, Pattern: parts[2]}
	}
	return &ast.Star{At: at, Pattern: parts[2], Qualifier: parts[1:2]}
}

func variableName(m *pb.Expression_UnresolvedNamedLambdaVariable) []string {
	if len(m.NameParts) == 0 {
		panic(malformed("A lambda's variable has no name."))
	}
	return m.NameParts
}

func (t *translator) alias(m *pb.Expression_Alias) *ast.Named {
	if len(m.Name) == 0 {
		panic(malformed("An alias has no name."))
	}
	named := &ast.Named{Expr: t.expr(m.Expr), Names: m.Name}
	if inner, ok := named.Expr.(*ast.Named); ok {
		named.Expr, named.Metadata = inner.Expr, inner.Metadata
	}
	if m.GetMetadata() != "" {
		named.Metadata = cmp.Or(must(types.ParseMetadata(*m.Metadata)), ast.NoMetadata)
	}
	return named
}

func (t *translator) cast(at ast.At, m *pb.Expression_Cast) *ast.Cast {
	cast := &ast.Cast{At: at, Expr: t.expr(m.Expr), Try: m.EvalMode == pb.Expression_Cast_EVAL_MODE_TRY}
	if m.GetType() != nil {
		cast.Type = typeOf(m.GetType())
	} else {
		cast.Type = must(t.action.Parse(parse.Type, m.GetTypeStr()))
	}
	if m.EvalMode != pb.Expression_Cast_EVAL_MODE_UNSPECIFIED {
		cast.ANSI = new(m.EvalMode == pb.Expression_Cast_EVAL_MODE_ANSI)
	}
	return cast
}

func (t *translator) sortKey(m *pb.Expression_SortOrder) ast.SortKey {
	return ast.SortKey{
		Expr:       t.expr(m.Child),
		Descending: m.Direction != pb.Expression_SortOrder_SORT_DIRECTION_ASCENDING,
		NullsFirst: m.NullOrdering == pb.Expression_SortOrder_SORT_NULLS_FIRST,
	}
}

func (t *translator) subquery(at ast.At, m *pb.SubqueryExpression) ast.Expr {
	query := t.subqueries[m.PlanId]
	if query == nil {
		panic(malformed("The plan lacks the relation %d, which a subquery reads.", m.PlanId))
	}
	delete(t.subqueries, m.PlanId) // so that it cannot read itself
	defer func() { t.subqueries[m.PlanId] = query }()
	switch m.SubqueryType {
	case pb.SubqueryExpression_SUBQUERY_TYPE_SCALAR:
		return &ast.Subquery{At: at, Query: t.input(query)}
	case pb.SubqueryExpression_SUBQUERY_TYPE_EXISTS:
		return &ast.Exists{At: at, Query: t.input(query)}
	case pb.SubqueryExpression_SUBQUERY_TYPE_IN:
		return &ast.InSubquery{At: at, Values: t.exprs(m.InSubqueryValues), Query: t.input(query)}
	case pb.SubqueryExpression_SUBQUERY_TYPE_TABLE_ARG:
		return t.tableArgument(at, query, m.TableArgOptions)
	}
	panic(malformed("There is no kind of subquery %d.", m.SubqueryType))
}
