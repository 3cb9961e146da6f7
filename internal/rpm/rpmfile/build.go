package rpmfile

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Build returns an unsigned package that rpm can install, with p's identity, summary and dependencies, and no files.
func Build(p *Package) []byte {
	// An empty cpio archive is its trailer: one link, and the length of the name.
	archive := fmt.Appendf(nil, "070701%032x%08x%048x%08x%08xTRAILER!!!\x00\x00\x00\x00", 0, 1, 0, len("TRAILER!!!")+1, 0)
	var payload bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&payload, gzip.NoCompression) // the level is valid
	zipper.Write(archive)                                          //nolint:errcheck // a bytes.Buffer takes everything
	zipper.Close()

	main := mainTable(p, payload.Bytes()).encode(tagRegion)
	signed := slices.Concat(main, payload.Bytes())
	legacySum := md5.Sum(signed)
	signature := table{
		sigSHA1:    texts(typeString, fmt.Sprintf("%x", sha1.Sum(main))),
		sigSHA256:  texts(typeString, fmt.Sprintf("%x", sha256.Sum256(main))),
		sigSize:    numbers(uint32(len(signed))),
		sigMD5:     {typeBinary, md5.Size, legacySum[:]},
		sigArchive: numbers(uint32(len(archive))),
	}.encode(sigRegion)

	lead := make([]byte, leadSize)
	copy(lead, Magic+"\x03")            // format 3.0
	copy(lead[76:], "\x00\x01\x00\x05") // Linux; a signature header follows
	return slices.Concat(lead, signature, make([]byte, padding(len(signature), 8)), signed)
}

func mainTable(p *Package, payload []byte) table {
	tags := table{
		tagLocales:       texts(typeStrings, "C"),
		tagName:          texts(typeString, p.Name),
		tagVersion:       texts(typeString, p.Version),
		tagRelease:       texts(typeString, p.Release),
		tagSummary:       texts(typeI18N, p.Summary),
		tagDescription:   texts(typeI18N, p.Summary),
		tagSize:          numbers(0),
		tagLicense:       texts(typeString, "Public Domain"),
		tagGroup:         texts(typeI18N, "Unspecified"),
		tagOS:            texts(typeString, "linux"),
		tagArch:          texts(typeString, p.Arch),
		tagSourceRPM:     texts(typeString, fmt.Sprintf("%s-%s-%s.src.rpm", p.Name, p.Version, p.Release)),
		tagFormat:        texts(typeString, "cpio"),
		tagCompressor:    texts(typeString, "gzip"),
		tagPayloadDigest: texts(typeStrings, fmt.Sprintf("%x", sha256.Sum256(payload))),
		tagPayloadAlgo:   numbers(algoSHA256),
	}
	if p.Epoch != 0 {
		tags[tagEpoch] = numbers(uint32(p.Epoch))
	}
	for kind, dependencies := range p.Dependencies {
		var names, versions []string
		var flags []uint32
		for _, d := range dependencies {
			names = append(names, d.Name)
			flags = append(flags, uint32(d.Sense))
			versions = append(versions, d.Version)
		}
		if len(names) > 0 {
			ids := dependencyTags[kind]
			tags[ids.names] = texts(typeStrings, names...)
			tags[ids.flags] = numbers(flags...)
			tags[ids.versions] = texts(typeStrings, versions...)
		}
	}
	return tags
}

type table map[tag]value

type value struct {
	kind, count int
	data        []byte
}

func texts(kind int, values ...string) value {
	return value{kind, len(values), []byte(strings.Join(values, "\x00") + "\x00")}
}

func numbers(values ...uint32) value {
	var data []byte
	for _, n := range values {
		data = binary.BigEndian.AppendUint32(data, n)
	}
	return value{typeInt32, len(values), data}
}

// encode returns the header, with all of its tags inside the region that rpm takes as signed.
func (t table) encode(region tag) []byte {
	entry := func(id tag, kind, offset, count int) []byte {
		return numbers(uint32(id), uint32(kind), uint32(offset), uint32(count)).data
	}
	var index, store []byte
	for _, id := range slices.Sorted(maps.Keys(t)) {
		if t[id].kind == typeInt32 {
			store = append(store, make([]byte, padding(len(store), 4))...)
		}
		index = append(index, entry(id, t[id].kind, len(store), t[id].count)...)
		store = append(store, t[id].data...)
	}
	index = append(entry(region, typeBinary, len(store), entrySize), index...)
	store = append(store, entry(region, typeBinary, -len(index), entrySize)...)
	return slices.Concat([]byte(headerMagic), numbers(uint32(len(index)/entrySize), uint32(len(store))).data, index, store)
}
