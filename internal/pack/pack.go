// Package pack builds a repository image from images, folders and package files, with no other program.
package pack

// mostNamed is how many files a message names before it counts the rest.
const mostNamed = 3
