// Package hosts holds the tests that install clusters on lab hosts. They have the build tag e2e.
package hosts
