// Score compares the model of the H100 with 70 launches that were measured on one.
//
//	go run ./tools/gpuscore [-sampled none|long|all] [-only NAME]
//
// It prints each launch, and then the scores. The exit status is 1 if a count differs or two variants are in the wrong order.
//
//	go run ./tools/gpuscore -agreement [-only NAME]
//
// This runs other launches, on several devices, both whole and sampled, and prints how far apart the two come out.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
)

func main() {
	sampled := flag.String("sampled", "none", "which launches to sample: none, long or all")
	only := flag.String("only", "", "run only the launches with this in their name")
	agreement := flag.Bool("agreement", false, "compare sampled launches with whole ones instead")
	flag.Parse()
	if !slices.Contains([]string{"none", "long", "all"}, *sampled) || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if *agreement {
		pairs, err := compare(context.Background(), *only)
		check(err)
		reportPairs(os.Stdout, pairs)
		return
	}
	rows, err := run(context.Background(), *sampled, *only)
	check(err)
	s := score(rows)
	report(os.Stdout, rows, s)
	if len(s.inexact)+len(s.misordered) > 0 {
		os.Exit(1)
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}
