apiVersion: backstage.io/v1alpha1
kind: API
metadata: {name: parcels-api}
spec: {type: openapi, owner: logistics, definition: {$text: ./parcels.yaml}}
---
apiVersion: backstage.io/v1alpha1
kind: Component
metadata: {name: storefront, description: The web shop}
spec: {consumesApis: [parcels-api, search], dependsOn: ["resource:orders-db"]}
