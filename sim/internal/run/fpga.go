package run

func newFPGAModel(*launch) model { return untimed{} }
