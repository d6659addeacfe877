// Package iskra is the root of the module. Applications import its packages rdd and sql.
//
// It holds a copy of the module's own source, so that an installed iskra
// command can build applications without a checkout or a download.
package iskra

import "embed"

// Source is the source of the packages that applications import, and of
// everything in this module that those import in turn.
//
//go:embed LICENSE go.mod go.sum closure/*.go connector/*.go managers/*.go rdd/*.go rdd/internal/*/*.go sql/*.go storage/*.go stream/*.go ui/*.go
//go:embed ml/*.go ml/*/*.go ml/feature/stopwords internal/ml/*/*.s
//go:embed graph/*.go graph/*/*.go
//go:embed connector/hbase/*.go connector/hypertable/*.go connector/internal/*/*.go connector/jdbc/*.go connector/jdbc/internal/*/*.go
//go:embed internal/*/*.go internal/*/*/*.go internal/*/*/*/*.go internal/sql/fn/*/*/*.go internal/sql/source/feed/*/*.go
//go:embed internal/sql/*/*.txt internal/sql/source/inflate/*.s internal/ui/pages/site
//go:embed internal/sql/types/collation/tables python/*.go python/iskra/*.py java/*.go java/iskra
var Source embed.FS
