// Package upgrade tests that the current code opens databases that earlier versions wrote. testdata holds one for
// each released schema version and the current one, with the keys and tokens that open it.
//
// `make fixture` writes that of the current version. Once a version is released, its files are never changed or
// removed: if its test fails, a user's upgrade would too.
package upgrade
