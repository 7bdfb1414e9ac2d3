// Package deploy holds the files that run and monitor Surehook in production. Its only code is their tests.
package deploy
