// Package iskra is the root of the module. Applications import its package rdd.
//
// It holds a copy of the module's own source, so that an installed iskra
// command can build applications without a checkout or a download.
package iskra

import "embed"

// Source is the source of the packages that applications import, and of
// everything in this module that those import in turn.
//
//go:embed LICENSE go.mod go.sum closure/*.go rdd/*.go rdd/internal/*/*.go
//go:embed internal/*/*.go internal/*/*/*.go internal/*/*/*/*.go internal/*/*/*/*.go
var Source embed.FS
