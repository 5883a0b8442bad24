package api

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"example.com/slipway/api/internal/document"
	"example.com/slipway/api/internal/shape"
)

// textType is a string type with a canonical form.
type textType struct {
	// name is its name in the schema and the field reference.
	name string
	// bare is the JSON type that it may also be written as.
	bare  string
	parse func(string) (string, error)
}

func parser[T ~string](parse func(string) (T, error)) func(string) (string, error) {
	return func(text string) (string, error) {
		value, err := parse(text)
		return string(value), err
	}
}

var textTypes = map[reflect.Type]textType{
	reflect.TypeFor[Version]():       {"version", "number", parser(ParseVersion)},
	reflect.TypeFor[UpgradeTarget](): {"version", "number", parser(ParseUpgradeTarget)},
	reflect.TypeFor[Budget]():        {"number or percentage", "integer", parser(ParseBudget)},
	reflect.TypeFor[CIDR]():          {"address range", "", parser(parseExactCIDR)},
	reflect.TypeFor[IP]():            {"address", "", parser(ParseIP)},
	reflect.TypeFor[TimeOfDay]():     {"time of day", "", parser(ParseTimeOfDay)},
	reflect.TypeFor[ISODuration]():   {"duration", "", parser(ParseISODuration)},
}

// parseExactCIDR refuses host bits, since dropping them would let in more than was probably meant.
func parseExactCIDR(text string) (CIDR, error) {
	if prefix, err := netip.ParsePrefix(text); err == nil && prefix != prefix.Masked() {
		return "", fmt.Errorf("%q has host bits set; write %s/%d for the one address, or %s for the whole range",
			text, prefix.Addr(), prefix.Addr().BitLen(), prefix.Masked())
	}
	return ParseCIDR(text)
}

func unmarshalsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func isScalar(t reflect.Type) bool {
	return unmarshalsText(t) || !slices.Contains([]reflect.Kind{reflect.Struct, reflect.Slice, reflect.Map, reflect.Pointer}, t.Kind())
}

func setScalar(n *document.Node, v reflect.Value, rules shape.Rules) error {
	if n.Kind != document.Scalar {
		return fmt.Errorf("must be a single value, not %s", kindOf(n))
	}
	text := strings.TrimSpace(n.Text)
	switch target := v.Addr().Interface().(type) {
	case *time.Time:
		if target.UnmarshalText([]byte(strings.ToUpper(strings.Replace(text, " ", "T", 1)))) != nil {
			return fmt.Errorf("%s is not a time with its zone; write one such as 2030-01-31T05:00:00Z", quote(text))
		}
		return nil
	case encoding.TextUnmarshaler:
		if err := target.UnmarshalText([]byte(text)); err != nil {
			return shorten(err, text)
		}
		return nil
	}
	switch {
	case v.Kind() == reflect.String:
		if rules.Verbatim {
			text = n.Text
		}
		return setText(text, v, rules)
	case v.Kind() == reflect.Bool:
		return setBool(n, v)
	case v.CanInt(), v.CanUint(), v.CanFloat():
		return setNumber(n, v, rules)
	}
	return fmt.Errorf("a field of type %s can't be read", v.Type())
}

// shorten cuts a long input out of a parser's error, so that the advice after it survives.
func shorten(err error, text string) error {
	return errors.New(strings.Replace(err.Error(), strconv.Quote(text), quote(text), 1))
}

func setText(text string, v reflect.Value, rules shape.Rules) error {
	if err := checkLength(utf8.RuneCountInString(text), "characters", rules); err != nil {
		return err
	}
	kind, parsed := textTypes[v.Type()]
	switch {
	case text == "":
	case !rules.Verbatim && strings.ContainsFunc(text, isHidden):
		return errors.New("holds a line break or an invisible character; remove it")
	case parsed:
		canonical, err := kind.parse(text)
		if err != nil {
			return shorten(err, text)
		}
		text = canonical
	case rules.Enum != nil:
		i := slices.IndexFunc(rules.Enum, func(choice string) bool { return strings.EqualFold(choice, text) })
		if i < 0 {
			return fmt.Errorf("%s is not allowed; choose one of %s", quote(text), strings.Join(rules.Enum, ", "))
		}
		text = rules.Enum[i]
	case rules.Pattern != nil && !rules.Pattern.MatchString(text):
		return fmt.Errorf("%s is not allowed; write %s", quote(text), cmp.Or(rules.Hint, "text that matches "+rules.Pattern.String()))
	}
	v.SetString(text)
	return nil
}

// isHidden finds control characters, and the zero-width ones that come along when text is pasted.
func isHidden(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u200b' || r == '\ufeff'
}

func setBool(n *document.Node, v reflect.Value) error {
	word := strings.ToLower(n.Text)
	switch {
	case n.Quoted:
		return errors.New("must be true or false, without quotes")
	case word == "true", word == "yes", word == "on":
		v.SetBool(true)
	case word == "false", word == "no", word == "off":
		v.SetBool(false)
	default:
		return fmt.Errorf("must be true or false, not %s", quote(n.Text))
	}
	return nil
}

// decimal leaves out a leading zero, which some YAML readers take for octal.
var decimal = regexp.MustCompile(`^[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)

func setNumber(n *document.Node, v reflect.Value, rules shape.Rules) error {
	const exact = 1 << 53
	number, err := strconv.ParseFloat(n.Text, 64)
	switch {
	case n.Quoted:
		return errors.New("must be a number, without quotes")
	case !decimal.MatchString(n.Text):
		return fmt.Errorf("must be a plain decimal number, not %s", quote(n.Text))
	case rules.Min != nil && number < *rules.Min:
		return fmt.Errorf("must be at least %v, not %s", *rules.Min, clip(n.Text, maxEcho))
	case rules.Max != nil && number > *rules.Max:
		return fmt.Errorf("must be at most %v, not %s", *rules.Max, clip(n.Text, maxEcho))
	case err == nil && v.CanFloat():
		v.SetFloat(number)
	case number != math.Trunc(number):
		return fmt.Errorf("must be a whole number, not %s", clip(n.Text, maxEcho))
	case math.Abs(number) < exact && v.CanInt() && !v.OverflowInt(int64(number)):
		v.SetInt(int64(number))
	case number >= 0 && number < exact && v.CanUint() && !v.OverflowUint(uint64(number)):
		v.SetUint(uint64(number))
	default:
		return fmt.Errorf("%s is out of range", clip(n.Text, maxEcho))
	}
	return nil
}

func checkLength(length int, unit string, rules shape.Rules) error {
	switch short := rules.Min != nil && float64(length) < *rules.Min; {
	case short && length == 0:
		return errors.New("must not be empty; fill it in or leave it out")
	case short:
		return fmt.Errorf("has %d %s; the least is %v", length, unit, *rules.Min)
	case rules.Max != nil && float64(length) > *rules.Max:
		return fmt.Errorf("has %d %s; the limit is %v", length, unit, *rules.Max)
	}
	return nil
}
