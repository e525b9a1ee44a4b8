openapi: 3.2.0
$self: https://specs.example/v2/weather.yaml
info: {title: Weather, version: "2"}
servers:
  - {url: "https://api.example", name: production}
tags:
  - {name: data, summary: Measured data, kind: nav}
  - {name: live, summary: Live feeds, parent: data}
paths:
  /readings:
    query:
      tags: [live]
      parameters:
        - name: filter
          in: querystring
          content:
            application/x-www-form-urlencoded:
              schema: {properties: {town: {type: string}}}
              encoding: {town: {allowReserved: true}}
          examples:
            one: {dataValue: {town: Ely}, serializedValue: town=Ely}
      responses:
        "200":
          summary: As they come
          content:
            application/jsonl: {$ref: "#/components/mediaTypes/default"}
            text/plain: {}
    additionalOperations:
      COPY:
        requestBody:
          content:
            multipart/mixed:
              itemSchema: {$ref: "units.yaml#/Unit"}
              prefixEncoding:
                - {contentType: application/xml}
              itemEncoding:
                contentType: multipart/related
                itemEncoding: {contentType: image/png}
components:
  mediaTypes:
    default:
      description: One reading a line.
      itemSchema: {$ref: "weather.yaml#/components/schemas/Reading"}
      examples:
        calm: {dataValue: [{$ref: data.json}], serializedValue: '{"wind": 0}'}
  schemas:
    Reading:
      properties:
        wind: {type: number, xml: {nodeType: attribute, name: w}}
      discriminator: {propertyName: kind, defaultMapping: Unknown}
    Unknown:
      properties: {raw: {type: string}}
  securitySchemes:
    device:
      type: oauth2
      deprecated: true
      oauth2MetadataUrl: https://id.example/meta
      flows:
        deviceAuthorization: {deviceAuthorizationUrl: "https://id.example/device", scopes: {}}
