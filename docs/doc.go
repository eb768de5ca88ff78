// Package docs holds the manual, and the tests that run its snippets and check the API's comments.
package docs
