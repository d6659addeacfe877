package files

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/fn/notation"
	"github.com/iskra-engine/iskra/internal/sql/fn/notation/hiverow"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/vfs"
)

// Options are what a user says about a read, besides its paths.
type Options struct {
	Values map[string]string // keys are in lower case
	Schema []types.Field     // nil to infer it
	Env    fn.Env

	Inferred bool // Schema was taken from the files, and not given by the user

	// Existing has, by name, the values of columns in the rows that lack them.
	Existing map[string]any
}

// Parser returns a reader of the options' values.
func (o Options) Parser() *notation.Options {
	return &notation.Options{Values: o.Values, Zone: o.Env.Zone, Defaults: o.Env.Defaults, Careful: !o.Env.LenientFiles}
}

// sparkOptions are those that Spark has for any of the formats, to read or to write.
// As there, a format ignores those that are not its own, but for XML, which refuses them.
var sparkOptions = strings.Fields(strings.ToLower(`
	path paths basePath recursiveFileLookup pathGlobFilter modifiedBefore modifiedAfter timeZone
	ignoreCorruptFiles ignoreMissingFiles maxRecordsPerFile partitionOverwriteMode compression codec

	encoding charset lineSep wholeText mode columnNameOfCorruptRecord multiLine samplingRatio locale singleVariantColumn
	dateFormat timestampFormat timestampNTZFormat timeFormat enableDateTimeParsingFallback

	sep delimiter quote escape charToEscapeQuoteEscaping comment header inferSchema preferDate enforceSchema
	ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace nullValue emptyValue nanValue positiveInf negativeInf
	maxColumns maxCharsPerColumn unescapedQuoteHandling inputBufferSize columnPruning quoteAll escapeQuotes extension

	primitivesAsString prefersDecimal inferTimestamp dropFieldIfAllNull allowComments allowUnquotedFieldNames
	allowSingleQuotes allowNumericLeadingZeros allowNonNumericNumbers allowBackslashEscapingAnyCharacter
	allowUnquotedControlChars useUnsafeRow ignoreNullFields pretty sortKeys writeNonAsciiCharacterAsCodePoint

	rowTag rootTag declaration arrayElementName attributePrefix valueTag excludeAttribute ignoreSurroundingSpaces ignoreNamespace

	orc.compress orc.compress.size orc.stripe.size orc.row.index.stride orc.create.index orc.dictionary.key.threshold
	orc.column.encoding.direct orc.bloom.filter.columns orc.bloom.filter.fpp orc.force.positional.evolution

	avroSchema avroSchemaUrl recordName recordNamespace ignoreExtension positionalFieldMatching recursiveFieldMaxDepth
	enableStableIdentifiersForUnionType stableIdentifierPrefixForUnionType

	numFeatures vectorType

	mergeSchema datetimeRebaseMode int96RebaseMode overwriteSchema parquet.compression parquet.block.size`))

var packageName = regexp.MustCompile(`^(?:org\.apache\.spark\.sql(?:\.execution\.datasources)?|com\.databricks\.spark)\.(parquet|orc|avro|csv|json|xml|text)$`)

// ShortName returns the name of a format that is given by its package, as they once were.
func ShortName(format string) string { return packageName.ReplaceAllString(format, "$1") }

// CheckNames refuses an option that is not known, since it may have been meant to change the result.
func CheckNames(values map[string]string, format string) error {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(sparkOptions, key) && !(strings.HasPrefix(format, "hive ") && hiverow.HasOption(key)) {
			return types.Unsupported("the option %s for %s files", key, format)
		}
	}
	return nil
}

// A Tolerance says which files may be given up on. The rows before the fault stay.
type Tolerance struct{ Corrupt, Missing bool }

// ToleranceOf returns what some options allow.
func ToleranceOf(o *notation.Options) Tolerance {
	return Tolerance{o.Flag("ignoreCorruptFiles", false), o.Flag("ignoreMissingFiles", false)}
}

// Screen returns an error, unless it is tolerated.
func (t Tolerance) Screen(err error) error {
	if t.Corrupt && vfs.IsCorrupt(err) || t.Missing && errors.Is(err, vfs.ErrGone) {
		return nil
	}
	return err
}

// period returns the test that modifiedAfter and modifiedBefore put to a file's time.
func period(o *notation.Options) func(time.Time) bool {
	zone := o.Zone
	if o.Has("timeZone") {
		var err error
		zone, err = types.LoadZone(o.Text("timeZone", ""))
		o.Fail(err)
	}
	bound := func(key string, otherwise int64) int64 {
		if !o.Has(key) {
			return otherwise
		}
		instant, _, ok := types.ParseTimestamp(o.Text(key, ""), cmp.Or(zone, time.UTC))
		o.Require(ok, key, "a time such as 2020-06-01T13:00:00")
		return instant
	}
	after, before := bound("modifiedAfter", math.MinInt64), bound("modifiedBefore", math.MaxInt64)
	return func(t time.Time) bool { return after < t.UnixMicro() && t.UnixMicro() < before }
}
