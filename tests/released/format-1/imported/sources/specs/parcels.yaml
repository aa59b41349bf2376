openapi: 3.1.0
info: {title: Parcels, version: "2.0", description: Ships and tracks parcels}
servers: [{url: "https://parcels.example.com/v2"}]
paths:
  /labels: {post: {summary: Print a label}}
  /parcels/{id}: {get: {summary: Track a parcel}}
