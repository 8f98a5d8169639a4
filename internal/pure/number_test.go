package pure

import "testing"

func TestNumbers(t *testing.T) {
	check(t, debian, `
		[sum([]), sum(range(4)), sum({1: 2}.values())] => [0, 6, 2]
		sum(["1"]) !! got string, want a number
		sum([secret]) !! deferred
		[round(0.5), round(-1.5), round(1.005, 2), round(7, 2), round(1e20)] => [1, -2, 1.01, 7, 100000000000000000000]
		round(float("nan")) !! want a finite number
		[ceil(1.2), ceil(-1.2), ceil(3), floor(1.8)] => [2, -1, 3, 1]
		ceil("1") !! want a number
		sprintf("%-4s|%03d|%.2f|%#x|%e", "a", 7, 1, 255, 1500.0) => "a   |007|1.00|0xff|1.500000e+03"
		sprintf("%d %d", 1) !! more fields than there are values
		sprintf("%s", None) !! value is None
		sprintf("%s", secret) !! deferred text is not known yet
		"%.2f" % 1.0 !! write sprintf(
		"{:5}".format(1) !! write sprintf(
		sprintf() !! format`)
}

// The templates' tests hold the same printing to Ruby's own answers.
func TestRuby(t *testing.T) {
	check(t, debian, `
		[ruby.truthy(v) for v in [None, False, 0, "", [], {}, secret, node]] => [False, False, True, True, True, True, True, True]
		[ruby.str(v) for v in [None, False, 1.0, "a", (1, None)]] => ["", "false", "1.0", "a", "[1, nil]"]
		ruby.str(node["web"]) => "{\"port\"=>80, \"names\"=>[\"a\", \"b c\"]}"
		type(ruby.str(secret)) == type(secret) => True
		ruby.str([secret]) !! deferred
		ruby.inspect(None) => "nil"
		ruby.str(len) !! cannot be printed`)
}
