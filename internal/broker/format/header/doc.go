// Package header builds the folders that come before a message's body, and turns
// a tree back into what a transport sends: Properties, the MQMD and the chain of
// headers behind it, and the HTTP headers.
//
// Each folder is a lazy tree.Source. A flow that only copies a header pays for
// no element, and a writer that finds the source still in place takes the values
// from it directly.
package header
