package kmath

import "math"

// Each constant is rounded to a float64, and the compiler's exact arithmetic gives what is left.
const (
	ln2Hi       = 0x1.62e42fefa39efp-1
	ln2Lo       = math.Ln2 - ln2Hi
	log2eHi     = 0x1.71547652b82fep+0
	log2eLo     = math.Log2E - log2eHi
	log10eHi    = 0x1.bcb7b1526e50ep-2
	log10eLo    = math.Log10E - log10eHi
	thirdHi     = 0x1.5555555555555p-2
	thirdLo     = 1.0/3 - thirdHi
	fifthHi     = 0x1.999999999999ap-3
	fifthLo     = 1.0/5 - fifthHi
	invSqrtPiHi = 0x1.20dd750429b6dp-1
	invSqrtPiLo = 1/math.SqrtPi - invSqrtPiHi
	sqrt2PiHi   = 0x1.40d931ff62706p+1
	sqrt2PiLo   = math.Sqrt2*math.SqrtPi - sqrt2PiHi
	halfPiHi    = 0x1.921fb54442d18p+0
	halfPiLo    = 0x1.1a62633145c07p-54
	halfPiRest  = math.Pi/2 - halfPiHi - halfPiLo
)

// atanQuarters[i] is the arctangent of i/4.
var atanQuarters = [...]wide{
	{},
	{0x1.f5b75f92c80ddp-3, 0x1.8ab6e3cf7afbdp-57},
	{0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56},
	{0x1.4978fa3269ee1p-1, 0x1.2419a87f2a458p-56},
	{0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55},
}

// twoOverPi is 2/π in binary, with the point after the first word.
var twoOverPi = [...]uint64{
	0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
	0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
	0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
	0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
	0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}
