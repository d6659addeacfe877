// Package codec encodes, hashes, compares and measures Go values of any type.
//
// A type is reflected on once, into a plan: a flat list of operations, each at
// an offset in the value. Work is then done a batch at a time, one loop per
// operation over strided rows. The generic types are veneers over those loops,
// because generic code is compiled again for each of a user's types.
//
//   - [Codec] turns batches of records into self-contained frames.
//   - [Key] hashes, compares and normalises the keys of records.
//   - [Sizer] estimates the memory that records hold.
//   - [Dialect] encodes object graphs, such as closures and their captures,
//     for another process that runs the same binary.
//
// Records are trees: a pointer met twice is written twice, a cycle is an error,
// and a type that could hold a channel is refused before any value is seen.
// Graphs keep cycles and sharing, and refuse only the values they meet.
// Otherwise they are the same plans run by the same code.
//
// # What arrives
//
// Unexported fields arrive, and nil stays distinct from empty. Mutexes and
// fields tagged `iskra:"-"` arrive zero; blank fields count as padding. A type
// with MarshalBinary and UnmarshalBinary travels by them, unless it embeds a
// field that has either. A time keeps its instant and its location's rules and
// loses its monotonic reading; time.Local becomes the reader's time.Local.
//
// # Invariants
//
//   - Frames and hashes are stored and compared between processes. Changing
//     either means a new [FormatVersion]; tests pin both.
//   - Decoding allocates in proportion to its input, and reports damage that it
//     notices as an error. Noticing all damage is the job of a checksum.
//   - Nothing recurses deeper than [MaxDepth].
//   - Types travel as offsets in the binary, so bytes that hold interfaces must
//     come from an authenticated peer.
//
// Start with plan.go, then encoder.go, which draws the bytes of each operation.
package codec
