package xml

import (
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// startTag writes all of a start tag but its '>', and binds its prefixes.
func (w *writer) startTag(e *tree.Element) (prefix string, hasContent bool) {
	outer, attributes := len(w.scope.bindings), 0
	for c := e.FirstChild(); c != nil; c = c.NextBuilt() { // no attribute is left for later
		if !w.Dialect.role(c).inStartTag() {
			hasContent = true
			continue
		}
		attributes++
		if prefix, ok := w.declared(c); ok && w.Dialect != Plain {
			w.declare(c, prefix, outer)
		}
	}
	explicit := len(w.scope.bindings)
	if !IsName(e.Name()) {
		w.checkQualifiedName(e)
	}
	if w.Dialect != Plain && (e.Namespace() != "" || explicit > 0) {
		prefix = w.elementPrefix(e, outer)
	}
	w.out = append(w.out, '<')
	w.name(prefix, e.Name())
	if len(w.scope.bindings) > explicit {
		w.addedBindings(e, explicit)
	}
	if attributes > 0 {
		w.writeAttributes(e, attributes)
	}
	return prefix, hasContent || e.IsPartial()
}

func (w *writer) name(prefix, name string) {
	if prefix != "" {
		w.out = append(append(w.out, prefix...), ':')
	}
	w.put(name)
}

func (w *writer) checkName(e *tree.Element, name string) {
	if !IsName(name) && (w.Dialect != Plain || name == "" || plainNameLength(name) != len(name)) {
		w.fail(e, "%q is not a valid XML name", name)
	}
}

// checkQualifiedName returns the namespace and the local name that e will be read
// as. Programs do write a prefix as part of a name, which is sound if it is bound.
func (w *writer) checkQualifiedName(e *tree.Element) (namespace, name string) {
	if name = e.Name(); IsName(name) && w.Dialect != Plain {
		return e.Namespace(), name
	}
	prefix, local, hasPrefix := strings.Cut(name, ":")
	if w.Dialect == Plain || !hasPrefix || e.Namespace() != "" || !IsName(prefix) || !IsName(local) {
		w.checkName(e, name)
		return "", name
	}
	namespace, bound := w.scope.uri(prefix)
	if !bound {
		w.fail(e, "the prefix %s is not declared", prefix)
	}
	return namespace, local
}

// declared returns the prefix that an attribute declares, if it is a declaration.
func (w *writer) declared(a *tree.Element) (prefix string, ok bool) {
	prefix, named := strings.CutPrefix(a.Name(), "xmlns:")
	switch {
	case a.Name() == "xmlns" && (a.Namespace() == "" || a.Namespace() == XMLNSNamespace):
		return "", true
	case named && prefix != "" && a.Namespace() == "" || a.Namespace() == XMLNSNamespace || w.Dialect.role(a) == roleNamespace:
		return prefix, true
	}
	return "", false
}

// declare binds a prefix. A declaration that has the type of a mere attribute is
// literal: IBM's writer does not know what it means, so under a default namespace
// declared that way it writes elements of no namespace as they are.
func (w *writer) declare(a *tree.Element, prefix string, outer int) {
	if prefix != "" {
		w.checkName(a, prefix)
	}
	uri := textOf(a)
	if fault := bindingFault(prefix, uri); fault != "" {
		w.fail(a, "%s", fault)
	}
	if w.scope.find(prefix) > outer {
		w.fail(a, "the prefix is declared twice")
	}
	w.scope.bind(prefix, uri)
	w.scope.bindings[len(w.scope.bindings)-1].literal = w.Dialect.role(a) == roleAttribute
}

func (w *writer) elementPrefix(e *tree.Element, outer int) string {
	byDefault := binding{}
	n := w.scope.find("")
	if n > 0 {
		byDefault = w.scope.bindings[n-1]
	}
	switch {
	case e.Namespace() == byDefault.uri:
	case e.Namespace() != "":
		return w.prefix(e)
	case byDefault.literal || strings.Contains(e.Name(), ":"):
	case n > outer:
		w.fail(e, "it declares a default namespace but is in none; give it that namespace")
	default:
		w.scope.bind("", "")
	}
	return ""
}

// prefix returns a prefix for the namespace of e, and binds a new one if there is none.
func (w *writer) prefix(e *tree.Element) string {
	prefix, ok := w.scope.prefix(e.Namespace())
	if ok {
		return prefix
	}
	if e.Namespace() == XMLNSNamespace {
		w.fail(e, "only a namespace declaration can be in the namespace of xmlns")
	}
	for taken := true; taken; taken = w.scope.find(prefix) > 0 {
		w.generated++
		prefix = "NS" + strconv.Itoa(w.generated)
	}
	w.scope.bind(prefix, e.Namespace())
	return prefix
}

// addedBindings declares the bindings that the writer has made itself.
func (w *writer) addedBindings(e *tree.Element, from int) {
	for _, b := range w.scope.bindings[from:] {
		w.declarationName(b.prefix)
		w.put(`="`)
		w.escaped(e, b.uri, asAttribute)
		w.put(`"`)
	}
}

func (w *writer) declarationName(prefix string) {
	if w.put(" xmlns"); prefix != "" {
		w.out = append(append(w.out, ':'), prefix...)
	}
}

func (w *writer) writeAttributes(e *tree.Element, count int) {
	if count > MaxAttributes {
		w.fail(e, "it has more than the limit of %d attributes", MaxAttributes)
	}
	w.attributes = w.attributes[:0]
	for a := e.FirstChild(); count > 0; a = a.NextSibling() {
		if !w.Dialect.role(a).inStartTag() {
			continue
		}
		count--
		w.checkLeaf(a)
		w.attributeName(a)
		quote := byte('"')
		if t := a.Type() &^ Base64Binary; t == SingleAttribute || t == SingleNamespaceDecl {
			quote = '\''
		}
		w.out = append(w.out, '=', quote)
		w.value(a, asAttribute)
		w.out = append(w.out, quote)
		w.checkLength(a)
	}
	if i := repeated(w.attributes); i > 0 {
		w.fail(e, "the attribute %s appears twice", w.attributes[i].name)
	}
}

func (w *writer) attributeName(a *tree.Element) {
	start := len(w.out)
	prefix, declares := w.declared(a)
	if declares {
		if w.declarationName(prefix); w.Dialect == Plain {
			name := string(w.out[start+1:])
			w.checkName(a, name)
			w.attributes = append(w.attributes, attribute{name: name})
		}
		return
	}
	namespace, name := w.checkQualifiedName(a)
	w.attributes = append(w.attributes, attribute{namespace: namespace, name: name})
	if bound := len(w.scope.bindings); a.Namespace() != "" && w.Dialect != Plain {
		prefix = w.prefix(a)
		w.addedBindings(a, bound)
	}
	w.out = append(w.out, ' ')
	w.name(prefix, a.Name())
}
