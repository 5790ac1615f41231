package ptx

// This file parses declarations and instructions by recursive descent, and resolves names as it goes.
// Only a label may be used before it is declared, so those uses are settled at the end of each scope.

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"lanebook/internal/diag"
)

// maxDepth bounds the nesting of scopes and of operands.
const maxDepth = 100

type parser struct {
	scanner
	module *Module
	scope  *scope
	depth  int

	loc     *Loc
	locs    map[[3]int]*Loc   // the latest at each place
	inlined []*Loc            // whose Func is still the label of a string
	strings map[string]string // of the debugging section, by label
}

type scope struct {
	outer    *scope
	symbols  map[string]*Symbol
	families map[string]family // by the prefix of the names
	forward  []*Operand        // the names that nothing has declared yet
}

// A family is the registers of a declaration such as %r<100>.
type family struct {
	like  Symbol
	count int64
}

// Parse parses the text of the file with the given name.
func Parse(name, text string) (m *Module, fault *diag.Diagnostic) {
	defer diag.Catch(&fault)
	p := &parser{
		scanner: scanner{name: name, text: text}, module: &Module{Name: name, Files: make(map[int]string)},
		locs: make(map[[3]int]*Loc), strings: make(map[string]string),
	}
	if len(text) > MaxBytes {
		return nil, TooLarge(name, int64(len(text)))
	}
	p.open()
	p.next()
	if p.token != ".version" {
		p.fail("this is not PTX, which begins with .version")
	}
	for p.token != "" {
		p.directive()
	}
	for _, loc := range p.inlined {
		loc.Func = p.strings[loc.Func]
	}
	for _, loc := range p.locs {
		if _, ok := p.module.Files[loc.File]; !ok {
			p.unexpected("the .file of a source")
		}
	}
	return p.module, nil
}

// TooLarge returns the error for a text of more than MaxBytes.
func TooLarge(name string, size int64) *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, diag.Unsupported, "%s is %d bytes of PTX, and the most that is read is %d", name, size, MaxBytes).
		Help("compile only the kernels that you need, and leave out -G")
}

func (p *parser) nest() {
	p.depth++
	if p.depth > maxDepth {
		p.fail("the PTX is nested more than %d deep", maxDepth)
	}
}

func (p *parser) open() {
	p.nest()
	p.scope = &scope{outer: p.scope, symbols: make(map[string]*Symbol), families: make(map[string]family)}
}

func (p *parser) close() {
	inner := p.scope
	p.scope, p.depth = inner.outer, p.depth-1
	for _, use := range inner.forward {
		use.Symbol = inner.symbols[use.Text]
		if use.Symbol == nil {
			p.scope.forward = append(p.scope.forward, use)
		}
	}
}

func (p *parser) lookup(name string) *Symbol {
	prefix := strings.TrimRight(name, "0123456789")
	number, err := strconv.ParseInt(name[len(prefix):], 10, 64)
	for s := p.scope; s != nil; s = s.outer {
		if f, ok := s.families[prefix]; ok && s.symbols[name] == nil && err == nil && number < f.count {
			f.like.Name = name
			s.symbols[name] = &f.like
		}
		if found := s.symbols[name]; found != nil {
			return found
		}
	}
	return nil
}

// directive parses what may stand outside functions.
func (p *parser) directive() {
	switch p.token {
	case ".version":
		p.next()
		p.next()
	case ".target":
		for p.next(); p.atName(); p.got(",") {
			if arch, ok := strings.CutPrefix(p.next(), "sm_"); ok {
				p.module.Target, _ = strconv.Atoi(strings.TrimRight(arch, "af"))
			}
		}
	case ".address_size":
		p.next()
		if p.count() != 64 {
			p.fail("the PTX is not for addresses of 64 bits")
		}
	case ".file":
		p.next()
		number := int(p.count())
		name, err := strconv.Unquote(p.token)
		if err != nil {
			p.unexpected("the name of a file")
		}
		p.module.Files[number] = name
		for p.next(); p.got(","); {
			p.count()
		}
	case ".section":
		p.section()
	case ".pragma", ".alias":
		p.skipTo(";")
	default:
		extern := false
		for slices.Contains([]string{".visible", ".extern", ".weak", ".common"}, p.token) {
			extern = p.next() == ".extern"
		}
		if p.token == ".entry" || p.token == ".func" {
			p.function()
			return
		}
		for _, v := range p.variables() {
			v.Extern = extern
			p.module.Vars = append(p.module.Vars, v)
		}
	}
}

func (p *parser) skipTo(token string) {
	for !p.got(token) {
		if p.token == "" {
			p.unexpected(token)
		}
		p.next()
	}
}

// section keeps the strings of a debugging section, which name the inlined functions.
func (p *parser) section() {
	p.next()
	wanted := p.token == ".debug_str"
	p.skipTo("{")
	if !wanted {
		p.skipTo("}")
		return
	}
	var label string
	var text []byte
	for !p.got("}") {
		switch {
		case p.atName():
			label, text = p.next(), nil
			p.want(":")
		case p.token == "0":
			p.strings[label] = string(text)
			p.next()
		case !p.got(".b8") && !p.got(","):
			text = append(text, byte(p.count()))
		}
	}
}

// variables parses a declaration of one or more variables.
func (p *parser) variables() (all []*Symbol) {
	like := p.attributes()
	for more := true; more; more = p.got(",") {
		if v := p.declarator(like); v != nil {
			all = append(all, v)
		}
	}
	p.want(";")
	return all
}

// attributes parses what comes before the name of a variable.
func (p *parser) attributes() Symbol {
	spaces := []string{".reg", ".param", ".local", ".shared", ".const", ".global", ".tex"}
	if !slices.Contains(spaces, p.token) {
		p.unexpected("a declaration")
	}
	v := Symbol{Space: Space(p.next()[1:])}
	for strings.HasPrefix(p.token, ".") {
		switch word := p.next()[1:]; {
		case word == "align":
			v.Align = p.count()
		case word == "attribute":
			p.skipTo(")")
		case SizeOf(word) > 0, strings.HasSuffix(word, "ref"), word == "v2", word == "v4":
			v.Type, v.Size = v.Type+word, SizeOf(v.Type+word)
		}
	}
	return v
}

// declarator declares one variable, or else a family of registers, for which it returns nil.
func (p *parser) declarator(v Symbol) *Symbol {
	v.Pos, v.Name = p.pos, p.word()
	if p.got("<") {
		p.scope.families[v.Name] = family{v, p.count()}
		p.want(">")
		return nil
	}
	for ; p.got("["); p.want("]") {
		n := int64(0)
		if p.token != "]" {
			n = p.count()
		}
		if float64(n)*float64(v.Size) > maxCount {
			p.fail("%s is too large", v.Name)
		}
		v.Size, v.Array = v.Size*n, true
	}
	p.scope.symbols[v.Name] = &v
	if p.got("=") {
		v.Init = flatten(nil, p.operand())
		need := int64(len(v.Init)) * SizeOf(v.Type)
		if need > v.Size && v.Size > 0 {
			p.fail("%s has more values than room", v.Name)
		}
		v.Size = max(v.Size, need)
	}
	return &v
}

func flatten(all []Operand, x Operand) []Operand {
	if x.Kind != Vector {
		return append(all, x)
	}
	for _, part := range x.Parts {
		all = flatten(all, part)
	}
	return all
}

func (p *parser) parameters() (all []*Symbol) {
	if !p.got("(") {
		return nil
	}
	for !p.got(")") {
		v := p.declarator(p.attributes())
		if v == nil {
			p.unexpected("a parameter")
		}
		all = append(all, v)
		if p.token != ")" {
			p.want(",")
		}
	}
	return all
}

func (p *parser) function() {
	pos, entry := p.pos, p.next() == ".entry"
	outer := p.scope
	p.open()
	results := p.parameters()
	name := p.word()
	if s := outer.symbols[name]; s == nil || s.Func == nil || s.Func.Defined {
		outer.symbols[name] = &Symbol{Name: name, Space: Function, Func: new(Func)}
		p.module.Funcs = append(p.module.Funcs, outer.symbols[name].Func)
	}
	f := outer.symbols[name].Func
	*f = Func{Name: name, Entry: entry, Results: results, Params: p.parameters(), Tuning: make(map[string][]int64), Pos: pos}
	for strings.HasPrefix(p.token, ".") {
		if p.token == ".pragma" {
			p.skipTo(";")
			continue
		}
		key := p.next()[1:]
		for f.Tuning[key] = nil; p.atNumber(); p.got(",") {
			f.Tuning[key] = append(f.Tuning[key], p.count())
		}
	}
	if !p.got(";") {
		f.Defined, p.loc = true, nil
		p.block(f)
	}
	p.close()
}

func (p *parser) block(f *Func) {
	p.want("{")
	p.open()
	for !p.got("}") {
		switch {
		case p.token == "{":
			p.block(f)
		case p.got(";"):
		case p.got(".loc"):
			p.location()
			if f.Loc == nil {
				f.Loc = p.loc
			}
		case p.got(".pragma"), p.got(".callprototype"), p.got(".calltargets"):
			if p.token == `"nounroll"` {
				f.Body = append(f.Body, &Instr{Op: "nounroll", Pos: p.pos, Loc: p.loc})
			}
			p.skipTo(";")
		case strings.HasPrefix(p.token, ".") && p.token != ".branchtargets":
			p.variables()
		default:
			f.Body = append(f.Body, p.instruction())
		}
	}
	p.close()
}

func (p *parser) place() [3]int { return [3]int{int(p.count()), int(p.count()), int(p.count())} }

func (p *parser) location() {
	at := p.place()
	loc := &Loc{File: at[0], Line: at[1], Column: at[2]}
	if p.got(",") {
		p.want("function_name")
		loc.Func = p.word()
		if p.got("+") {
			p.count()
		}
		p.want(",")
		p.want("inlined_at")
		call := p.place()
		if p.locs[call] == nil {
			p.locs[call] = &Loc{File: call[0], Line: call[1], Column: call[2]}
		}
		loc.InlinedAt = p.locs[call]
		p.inlined = append(p.inlined, loc)
	}
	p.locs[at], p.loc = loc, loc
}

// instruction parses an instruction or a label. A list of branch targets is taken for an instruction.
func (p *parser) instruction() *Instr {
	in := &Instr{Pos: p.pos, Loc: p.loc}
	if p.got("@") {
		in.Guard = new(p.primary())
	}
	if p.got(".branchtargets") {
		in.Op = "branchtargets"
	} else {
		name := p.word()
		if p.got(":") {
			if p.scope.symbols[name] != nil {
				p.fail("the PTX declares %s twice", name)
			}
			in.Label = &Symbol{Name: name, Space: Label, Pos: in.Pos}
			p.scope.symbols[name] = in.Label
			return in
		}
		for strings.HasPrefix(p.token, ".") {
			name += p.next()
		}
		words := strings.Split(name, ".")
		in.Op, in.Modifiers = words[0], words[1:]
	}
	in.Operands = p.operands(";")
	for i := range in.Operands {
		if x := &in.Operands[i]; x.Kind == Name && (x.Symbol == nil || x.Symbol.Space == Label) {
			p.scope.forward = append(p.scope.forward, x)
		}
	}
	return in
}

// operands parses a list, and the token that ends it.
func (p *parser) operands(end string) (all []Operand) {
	p.nest()
	for !p.got(end) {
		if len(all) > 0 {
			if p.token != "," {
				p.unexpected(end)
			}
			p.next()
		}
		all = append(all, p.operand())
	}
	p.depth--
	return all
}

func (p *parser) operand() Operand {
	x := p.primary()
	for p.token == "+" || p.token == "-" {
		p.got("+")
		offset := p.primary()
		if offset.Kind != Integer {
			p.fail("the PTX adds what is no integer")
		}
		x.Bits += offset.Bits
	}
	if p.got("|") {
		return Operand{Kind: Pair, Parts: []Operand{x, p.primary()}}
	}
	return x
}

func (p *parser) primary() Operand {
	switch {
	case p.got("["):
		return Operand{Kind: Address, Parts: p.operands("]")}
	case p.got("{"):
		return Operand{Kind: Vector, Parts: p.operands("}")}
	case p.got("("):
		return Operand{Kind: List, Parts: p.operands(")")}
	case p.got("-"):
		x := p.number()
		if x.Kind == Integer {
			x.Bits = -x.Bits
		} else {
			x.Bits ^= map[Kind]uint64{Single: 1 << 31, Double: 1 << 63}[x.Kind]
		}
		return x
	case p.atNumber():
		return p.number()
	}
	x := Operand{Negated: p.got("!"), Text: p.word()}
	if x.Text == "generic" && p.got("(") {
		x.Text = p.word()
		p.want(")")
	}
	x.Symbol = p.lookup(x.Text)
	return x
}

func (p *parser) number() Operand {
	x := Operand{Kind: Integer}
	var err error
	switch text := strings.ToLower(p.token); {
	case strings.HasPrefix(text, "0f"):
		x.Kind = Single
		x.Bits, err = strconv.ParseUint(text[2:], 16, 32)
	case strings.HasPrefix(text, "0d"):
		x.Kind = Double
		x.Bits, err = strconv.ParseUint(text[2:], 16, 64)
	case strings.Contains(text, "."):
		var f float64
		f, err = strconv.ParseFloat(text, 64)
		x.Kind, x.Bits = Double, math.Float64bits(f)
	default:
		x.Bits, err = strconv.ParseUint(strings.TrimSuffix(text, "u"), 0, 64)
	}
	if err != nil {
		p.unexpected("a number")
	}
	p.next()
	return x
}
