package main

import (
	"testing"

	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
