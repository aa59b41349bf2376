"""Finding the APIs that a repository uses. Nothing in it is run, and no link is followed.

walk         the files that may hold evidence      manifests  direct dependencies
ignores      ignore files                          hosts      addresses in a file
boilerplate  copied libraries, default settings    variables  names of settings in a file
comments     a file without its comments           readme     what the repository says it is
scanner      all of these, to a report
"""
