package feature

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/formula"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/sql"
)

func init() {
	stage.Register(NewRFormula)
	stage.RegisterModel(func() *RFormulaModel {
		return &RFormulaModel{RFormulaParams: NewRFormula().RFormulaParams}
	}, (*RFormulaModel).save, (*RFormulaModel).load)
}

// RFormulaParams are shared by the estimator and its model.
type RFormulaParams struct {
	// Formula has the operators ~ + - : * and ^, brackets, a dot for all other columns, and 0 or 1 for the intercept.
	Formula               string
	FeaturesCol, LabelCol string
	// ForceIndexLabel indexes a label that is a number, as one that is a string always is.
	ForceIndexLabel bool
	// These are passed to the [StringIndexer] and the [VectorAssembler].
	HandleInvalid          string `valid:"error|skip|keep"`
	StringIndexerOrderType string `valid:"frequencyDesc|frequencyAsc|alphabetDesc|alphabetAsc"`
}

// RFormula makes features and a label as R would. Strings are one-hot encoded.
type RFormula struct {
	stage.Base
	RFormulaParams
}

// NewRFormula returns one with Spark's defaults.
func NewRFormula() *RFormula {
	return &RFormula{stage.New("rFormula"), RFormulaParams{
		FeaturesCol: "features", LabelCol: "label", HandleInvalid: refuseInvalid, StringIndexerOrderType: commonestFirst,
	}}
}

// Fit makes a pipeline of other stages, and fits that.
func (e *RFormula) Fit(ctx context.Context, d sql.DataFrame) (*RFormulaModel, error) {
	e, err := stage.Checked(e)
	if err != nil {
		return nil, err
	}
	fields, err := frame.Fields(ctx, d)
	if err != nil {
		return nil, err
	}
	var usable []string
	for _, f := range fields {
		if isFeature(f.Type) || f.Type.Kind == types.KindString {
			usable = append(usable, f.Name)
		}
	}
	resolved, err := formula.Resolve(e.Formula, usable)
	if err != nil {
		return nil, err
	}
	p := formulaPlan{RFormulaParams: e.RFormulaParams, indexed: map[string]string{}, prefixes: map[string]string{}}
	if err := p.describeInputs(ctx, d, resolved); err != nil {
		return nil, err
	}
	p.assemble(resolved)
	if e.ForceIndexLabel || slices.ContainsFunc(fields, func(f types.Field) bool { return f.Name == resolved.Label && f.Type.Kind == types.KindString }) {
		label := NewStringIndexer()
		label.InputCol, label.OutputCol, label.HandleInvalid = resolved.Label, e.LabelCol, e.HandleInvalid
		p.stages = append(p.stages, label)
	}
	m := &RFormulaModel{Base: stage.Fitted(e), RFormulaParams: e.RFormulaParams, resolved: resolved}
	if m.stages, err = stage.FitInTurn(ctx, p.stages, d); err != nil {
		return nil, err
	} else if _, err := frame.Fields(ctx, m.Transform(d)); err != nil {
		return nil, err
	}
	return m, nil
}

// A formulaPlan collects the stages that a formula needs.
type formulaPlan struct {
	RFormulaParams
	stages    []stage.Stage
	indexed   map[string]string // the column of indices, for each of strings
	temporary []string
	prefixes  map[string]string // in the names of features, and what replaces each
}

// newColumn returns a name that is in no formula. Features that are named after it get a prefix instead.
func (p *formulaPlan) newColumn(kind, prefix string) string {
	base := stage.New(kind)
	p.temporary, p.prefixes[base.UID()+"_"] = append(p.temporary, base.UID()), prefix
	return base.UID()
}

// describeInputs adds the stages that index strings and give the sizes of vectors.
func (p *formulaPlan) describeInputs(ctx context.Context, d sql.DataFrame, f formula.Formula) error {
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Terms...))))
	if names == nil {
		return nil
	}
	fields, err := frame.Fields(ctx, numbered(d, "RFormula", names, func(c *frame.Columns, i int) frame.Column { return c.Any(names[i]) }))
	if err != nil {
		return err
	}
	var indexer *StringIndexer
	for i, name := range names {
		if fields[i].Type.Kind == types.KindString {
			// One query counts all the labels, unless each column's are of the rows that those before it have not skipped.
			if indexer == nil || p.HandleInvalid == skipInvalid {
				indexer = NewStringIndexer()
				indexer.StringOrderType, indexer.HandleInvalid = p.StringIndexerOrderType, p.HandleInvalid
				p.stages = append(p.stages, indexer)
			}
			p.indexed[name] = p.newColumn("stridx", name+"_")
			indexer.InputCols, indexer.OutputCols = append(indexer.InputCols, name), append(indexer.OutputCols, p.indexed[name])
		} else if udt.IsVector(fields[i].Type) {
			size := attr.SizeOf(fields[i])
			if size < 0 {
				if size, err = frame.FirstSize(ctx, d, "RFormula", name); err != nil {
					return err
				}
			}
			hint := NewVectorSizeHint()
			hint.InputCol, hint.Size, hint.HandleInvalid = name, new(int32(size)), "optimistic"
			p.stages = append(p.stages, hint)
		}
	}
	return nil
}

// assemble adds the stages that encode each term, join them, and leave no trace of the steps.
func (p *formulaPlan) assemble(f formula.Formula) {
	assembler, full, reduced := NewVectorAssembler(), NewOneHotEncoder(), NewOneHotEncoder()
	assembler.InputCols, assembler.OutputCol, assembler.HandleInvalid, full.DropLast = []string{}, p.FeaturesCol, p.HandleInvalid, false
	for _, term := range f.Terms {
		encoded := term[0]
		if len(term) > 1 {
			product := NewInteraction()
			for _, name := range term {
				product.InputCols = append(product.InputCols, cmp.Or(p.indexed[name], name))
			}
			encoded = p.newColumn("interaction", "")
			product.OutputCol, p.stages = encoded, append(p.stages, product)
		} else if indices, ok := p.indexed[encoded]; ok {
			encoder := reduced
			if !f.HasIntercept && full.InputCols == nil { // so the first strings keep all their categories
				encoder = full
			}
			if encoder.InputCols == nil {
				p.stages = append(p.stages, encoder)
			}
			encoded = p.newColumn("onehot", encoded+"_")
			encoder.InputCols, encoder.OutputCols = append(encoder.InputCols, indices), append(encoder.OutputCols, encoded)
		}
		assembler.InputCols = append(assembler.InputCols, encoded)
	}
	p.stages = append(p.stages, assembler,
		&VectorAttributeRewriter{stage.New("vectorAttrRewriter"), rewrittenPrefixes{p.FeaturesCol, p.prefixes}},
		&ColumnPruner{stage.New("columnPruner"), prunedColumns{append([]string{}, p.temporary...)}})
}

// An RFormulaModel is what [RFormula] learns.
type RFormulaModel struct {
	stage.Base
	RFormulaParams
	resolved formula.Formula
	stages   stage.Chain
}

// ResolvedFormulaString lists the label and the terms.
func (m *RFormulaModel) ResolvedFormulaString() string { return m.resolved.String() }

func (m *RFormulaModel) String() string {
	return fmt.Sprintf("RFormulaModel: uid=%s, resolvedFormula=%s", m.UID(), m.resolved)
}

// Transform adds the features, and the label if its column is there and LabelCol is not.
func (m *RFormulaModel) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(m, m.stages.Transform(d), func(m *RFormulaModel, c *frame.Columns) {
		if c.Has(m.LabelCol) {
			c.Number(m.LabelCol)
		} else if c.Has(m.resolved.Label) {
			label := c.Typed(m.resolved.Label, "a number or a boolean", func(t *types.Type) bool { return t.Numeric() || t.Kind == types.KindBoolean })
			c.Add(m.LabelCol, label.Cast(types.Double).Described(""))
		}
	})
}

func (m *RFormulaModel) save(w *stage.Writer) {
	w.Table("data", []formula.Formula{m.resolved})
	w.Stage("pipelineModel", stage.AsPipeline(m.stages))
}

func (m *RFormulaModel) load(r *stage.Reader) {
	r.One("data", &m.resolved)
	var isPipeline bool
	m.stages, isPipeline = stage.ChainOf(r.Stage("pipelineModel"))
	r.Require(isPipeline, "it has no fitted pipeline")
}
