"""Finding the APIs that a repository uses. Nothing in it is run, and no link is followed.

walk       the files that may hold evidence      hosts      addresses in a file
manifests  direct dependencies                   variables  names of settings in a file
comments   a file without its comments           readme     what the repository says it is
ignores    ignore files                          scanner    all of these, to a report
"""
