package builtin

import (
	"strings"
	"unicode/utf8"
)

// charactersPerMark is how far apart the characters are whose offsets an index has.
const charactersPerMark = 32

type characterIndex struct {
	marks []int32
	count int
}

// characters returns the index of the first argument, or nil.
func (r *row) characters() *characterIndex {
	if !r.hasLarge || r.countsBytes() {
		return nil
	}
	return indexOf(r, r.text(0), indexKind{name: "characters"}, func() *characterIndex {
		index := &characterIndex{}
		for offset := range r.text(0) {
			if index.count%charactersPerMark == 0 {
				index.marks = append(index.marks, int32(offset))
			}
			index.count++
		}
		return index
	})
}

// firstLength is the length of the first argument.
func (r *row) firstLength() int {
	if index := r.characters(); index != nil {
		return index.count
	}
	return r.length(r.text(0))
}

// firstOffset is offset in the first argument.
func (r *row) firstOffset(n int) int {
	text := r.text(0)
	if n >= charactersPerMark && n < len(text) {
		if index := r.characters(); index != nil {
			mark := min(n/charactersPerMark, len(index.marks)-1)
			from := int(index.marks[mark])
			return from + r.offset(text[from:], n-mark*charactersPerMark)
		}
	}
	return r.offset(text, n)
}

// partOffsets returns where each part of the first argument starts and where another would, or nil.
func (r *row) partOffsets(separator string) *[]int32 {
	return indexOf(r, r.text(0), indexKind{name: "parts", separator: separator}, func() *[]int32 {
		offsets, at := []int32{0}, 0
		for part := range strings.SplitSeq(r.text(0), separator) {
			at += len(part) + len(separator)
			offsets = append(offsets, int32(at))
		}
		return &offsets
	})
}

// longestScannedSet is the length up to which a list of characters is quicker to scan than to hash.
const longestScannedSet = 256

// placesOf gives the first place, counted in characters, of each character of text.
func placesOf(text string) (map[rune]int, error) {
	places, place := make(map[rune]int, min(utf8.RuneCountInString(text), longestScannedSet)), 0
	for _, character := range text {
		if _, found := places[character]; !found {
			places[character] = place
		}
		place++
	}
	return places, nil
}
