package codec

import "unsafe"

// A module is the start of the runtime's moduledata, which the linker fills in.
type module struct {
	_ [1 + 6*3 + 3]uintptr // the tables of functions

	text, textEnd uintptr
	data          [4]struct{ start, end uintptr }
	_             [2]uintptr
	end           uintptr
	_             [2]uintptr
	types         uintptr
}

// The runtime promises to keep this variable: see go.dev/issue/67401.
//
//go:linkname thisModule runtime.lastmoduledatap
var thisModule *module

// The loader moves the image as a whole, so offsets from any point in it are
// the same in every process.
var imageStart, imageSize = thisModule.extent()

// extent assumes no order among the sections, which external linkers choose.
func (m *module) extent() (start, size uintptr) {
	start, end := min(m.text, m.types), max(m.textEnd, m.end)
	for _, section := range m.data {
		start, end = min(start, section.start), max(end, section.end)
	}
	return start, end - start
}

// Offset returns where p lies in this binary's static code and data. It is not
// ok for anything made at run time, such as a type made by package reflect.
func Offset(p unsafe.Pointer) (offset int64, ok bool) {
	if distance := uintptr(p) - imageStart; distance < imageSize {
		return int64(distance), true
	}
	return 0, false
}

// Address is the inverse of [Offset], in any process that runs this binary.
// It cannot tell whether the offset is that of an object.
func Address(offset int64) (unsafe.Pointer, bool) {
	if uint64(offset) >= uint64(imageSize) {
		return nil, false
	}
	// The collector neither moves nor frees the image, so a number can stand for an address.
	address := imageStart + uintptr(offset)
	return pointerAt(unsafe.Pointer(&address)), true
}
