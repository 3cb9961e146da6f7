package render

import (
	"reflect"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/gapready/gapready/internal/base/words"
)

// The limits. KubeKey's largest output is about 50 kB.
const (
	// maxValue is for one template, one output and one result of a function.
	maxValue = 4 << 20
	// maxAllocated is for all results within one template, and maxOutput for all outputs of an engine.
	maxAllocated = 128 << 20
	maxOutput    = 256 << 20
	// maxSteps is for the turns of all loops and the calls of named templates within one template.
	maxSteps = 50_000
	// maxDepth is for values within values, and templates within templates.
	maxDepth = 100
)

// usage is how much of the limits is spent.
type usage struct {
	steps, allocated, output int
	running                  []*template.Template
}

func tooLarge() error {
	return words.Errorf("%w: it needs more memory than the limit allows", ErrNotUnderstood)
}

func tooLong() error {
	return words.Errorf("%w: it runs longer than the limit allows", ErrNotUnderstood)
}

// text/template cannot be interrupted, so every loop and every named template starts with a call of stepFunction.
const stepFunction = "gapreadyStep"

var stepCall = template.Must(template.New("").Funcs(template.FuncMap{stepFunction: func() string { return "" }}).
	Parse("{{" + stepFunction + "}}")).Root.Nodes[0]

func countSteps(body *parse.ListNode) {
	if len(body.Nodes) == 0 || body.Nodes[0] != stepCall {
		body.Nodes = slices.Insert(body.Nodes, 0, stepCall)
	}
}

func (e *Engine) step() (string, error) {
	if e.used.steps++; e.used.steps > maxSteps || e.ctx.Err() != nil {
		return "", tooLong()
	}
	return "", nil
}

func (e *Engine) allocate(size int) error {
	if e.used.allocated += size; size > maxValue || e.used.allocated > maxAllocated || e.used.output > maxOutput {
		return tooLarge()
	}
	if e.ctx.Err() != nil {
		return tooLong()
	}
	return nil
}

type boundedText struct{ strings.Builder }

func (b *boundedText) Write(data []byte) (int, error) {
	if b.Len()+len(data) > maxValue {
		return 0, tooLarge()
	}
	return b.Builder.Write(data)
}

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}

var (
	// selecting functions return a part of an argument, or a boolean.
	selecting = setOf("default empty has hasKey get dig first last ternary coalesce contains hasPrefix hasSuffix")
	// multiplying functions can return as much as the product of two arguments.
	multiplying = setOf(`repeat until untilStep seq indent nindent replace join wrapWith printf
		regexReplaceAll mustRegexReplaceAll regexReplaceAllLiteral mustRegexReplaceAllLiteral`)
	// modifying functions change a map in place.
	modifying = setOf("set unset merge mustMerge mergeOverwrite mustMergeOverwrite")
)

// limited makes the functions count what they return. text/template turns a function's panic into an error.
func (e *Engine) limited(functions template.FuncMap) template.FuncMap {
	for name, function := range functions {
		if selecting[name] {
			continue
		}
		inner := reflect.ValueOf(function)
		call := inner.Call
		if inner.Type().IsVariadic() {
			call = inner.CallSlice
		}
		functions[name] = reflect.MakeFunc(inner.Type(), func(args []reflect.Value) []reflect.Value {
			if multiplying[name] && mayExplode(name, args) {
				panic(tooLarge())
			}
			results := call(args)
			if err := e.allocate(sizeOf(results[0], maxValue, 0)); err != nil {
				panic(err)
			}
			return results
		}).Interface()
	}
	return functions
}

// mayExplode reports whether a multiplying function could take far more than maxValue before its result is measured.
func mayExplode(name string, args []reflect.Value) bool {
	const maxCount, maxWidth = 1 << 20, 1e6
	if name == "printf" { // each verb can repeat an argument, or pad it
		return float64(strings.Count(args[0].String(), "%"))*(maxWidth+float64(sizeOf(args[1], maxValue, 0))) > maxAllocated
	}
	factors := []float64{1, 1}
	for _, arg := range args {
		numbers, _ := arg.Interface().([]int)
		if arg.CanInt() {
			numbers = []int{int(arg.Int())}
		}
		for _, number := range numbers {
			if number > maxCount || number < -maxCount {
				return true
			}
			factors = append(factors, float64(number))
		}
		factors = append(factors, float64(sizeOf(arg, maxValue, 0)))
	}
	slices.Sort(factors)
	return factors[len(factors)-1]*factors[len(factors)-2] > maxAllocated
}

// sizeOf estimates the bytes of a value when it is printed. It stops counting beyond limit, which a value that
// contains itself always passes.
func sizeOf(value reflect.Value, limit, depth int) int {
	if depth > maxDepth {
		return limit + 1
	}
	size := 8
	switch value.Kind() {
	case reflect.String:
		size += value.Len()
	case reflect.Interface:
		return sizeOf(value.Elem(), limit, depth)
	case reflect.Slice:
		for i := 0; i < value.Len() && size <= limit; i++ {
			size += sizeOf(value.Index(i), limit-size, depth+1)
		}
	case reflect.Map:
		for entry := value.MapRange(); size <= limit && entry.Next(); {
			size += sizeOf(entry.Key(), limit, depth+1) + sizeOf(entry.Value(), limit-size, depth+1)
		}
	}
	return size
}
