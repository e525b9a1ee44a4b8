# A description that uses most of OpenAPI 3.1 once. The tests read it, and the fuzzer mutates it.
openapi: 3.1.0
info:
  title: Town Library
  version: 1.10
  license: {name: CC0, url: "https://example.com/cc0"}
  description: |
    Borrow and return books from the branches of the town library.

    # Opening hours

    The catalogue is closed for an hour each night.
servers:
  - url: /v1
    description: This host
  - url: https://{branch}.example.com
    variables:
      branch: {default: north, enum: [north, south], description: The branch to ask}
security: [{card: []}]
tags:
  - {name: Book Shelf, description: What the library owns.}
  - {name: Loans, externalDocs: {url: rules.html, description: Lending rules}}
paths:
  /books:
    get:
      tags: [Book Shelf]
      operationId: listBooks
      summary: List the books
      security: []
      parameters:
        - $ref: "#/components/parameters/Limit"
        - {name: country, in: query, explode: false, schema: {type: array, items: {enum: [NO, SE]}}}
      responses:
        200:
          description: One page of books
          headers:
            X-Total: {description: Books in all, required: true, schema: {type: integer}}
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Book"}}
              examples:
                one: {summary: A single book, value: [{title: Emma, added: 2020-01-02}]}
          links:
            first: {operationId: getBook, parameters: {isbn: "$response.body#/0/isbn"}}
        default: {$ref: "#/components/responses/Refused"}
    post:
      tags: [Book Shelf]
      operationId: addBook
      summary: Donate a book
      security: [{staff: [shelve], card: []}]
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Book"}}
          application/xml: {schema: {$ref: "#/components/schemas/Book"}}
      responses:
        201: {description: Shelved}
        default: {$ref: "#/components/responses/Refused"}
      x-codeSamples: [{lang: Shell, source: "curl -d @book.json /v1/books"}]
  /books/{isbn}:
    parameters:
      - {name: isbn, in: path, required: true, schema: {type: string, pattern: '^\d{13}$'}}
    get:
      tags: [Book Shelf]
      operationId: getBook
      summary: Look up one book
      deprecated: true
      responses:
        200:
          description: The book
          content:
            application/json: {schema: {$ref: "#/components/schemas/Book"}}
  /loans:
    post:
      tags: [Loans]
      summary: Borrow something
      parameters: [{$ref: "#/components/parameters/Limit"}]
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Loan"
                - required: [days]
                  properties:
                    note: {type: [string, "null"], maxLength: 80}
      responses:
        202: {description: Reserved}
      callbacks:
        ready:
          "{$request.body#/notify}":
            post:
              summary: The item can be collected
              responses:
                204: {description: Noted}
webhooks:
  overdue:
    post:
      operationId: overdue
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/Person"}}
components:
  securitySchemes:
    card: {type: apiKey, in: header, name: X-Card, description: The number on a library card}
    staff:
      type: oauth2
      flows:
        clientCredentials: {tokenUrl: "https://example.com/token", scopes: {shelve: Add books}}
  parameters:
    Limit:
      name: limit
      in: query
      description: Most results
      schema: {type: integer, default: 20, exclusiveMinimum: 0, maximum: 100}
  responses:
    Refused:
      description: Refused
      content:
        application/problem+json:
          schema:
            properties:
              reason: {type: string, description: "Why the library would not do it, in plain words"}
            additionalProperties: {type: string}
  schemas:
    Book:
      type: object
      required: [title]
      properties:
        title: {type: string, description: As printed on the spine, examples: [Emma]}
        binding: {type: string, enum: [paper, cloth], default: paper}
        added: {type: string, format: date, readOnly: true}
        sequel: {$ref: "#/components/schemas/Book"}
        shelf: {$ref: "#/components/schemas/Shelf"}
    Shelf:
      properties:
        floor: {type: integer, description: Counted from the street}
        above: {$ref: "#/components/schemas/Shelf"}
    Person:
      properties:
        surname: {type: string}
    Disc:
      properties:
        minutes: {type: integer}
    Loan:
      properties:
        days: {type: integer, minimum: 1}
        item:
          oneOf: [{$ref: "#/components/schemas/Book"}, {$ref: "#/components/schemas/Disc"}]
          discriminator:
            propertyName: kind
            mapping: {book: "#/components/schemas/Book", disc: Disc}
    Fine:
      description: No operation mentions this.
      prefixItems: [{type: number}, {const: EUR}]
