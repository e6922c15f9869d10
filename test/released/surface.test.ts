import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { callLosses, linesLost, schemaLosses } from './surface';

/* The comparisons that guard the releases must be able to fail, so each is shown a loss here. */

const recorded = (file: string) => JSON.parse(readFileSync(new URL(`19bc5f6/${file}`, import.meta.url), 'utf8'));
const CP = '/namespaces/{namespace}/control-planes';
const JSON_BODY = '.body.application/json';

describe('an OpenAPI document', () => {
  const released = recorded('openapi.json');
  const bodyOf = ({ paths }, path = CP) => paths[path].post.requestBody.content['application/json'].schema;
  const parameterOf = ({ paths }, name) => paths[CP].get.parameters.find((each) => each.name === name);
  const lossesAfter = (change) => {
    const today = structuredClone(released);
    change(today);
    return callLosses(released, today);
  };

  test.each([
    [`POST ${CP} is gone`, ({ paths }) => delete paths[CP].post],
    ['GET /status is gone', ({ paths }) => delete paths['/status']],
    [`POST ${CP} no longer answers 201`, ({ paths }) => (paths[CP].post.responses = { 200: {} })],
    [`GET ${CP} .query.sort is gone`, (today) => (parameterOf(today, 'sort').name = 'order')],
    [`GET ${CP} .path.namespace is gone`, ({ paths }) => paths[CP].get.parameters.shift()],
    [`GET ${CP} .query.q has become required`, (today) => (parameterOf(today, 'q').required = true)],
    [`GET ${CP} .query.sort no longer takes "namespace"`, (today) => parameterOf(today, 'sort').schema.enum.shift()],
    [`POST ${CP} ${JSON_BODY}.labels is gone`, (today) => delete bodyOf(today).properties.labels],
    [
      `POST ${CP} ${JSON_BODY}.blueprint.variant is gone`,
      (today) => delete bodyOf(today).properties.blueprint.properties.variant,
    ],
    [`POST ${CP} ${JSON_BODY}.size has become required`, (today) => bodyOf(today).required.push('size')],
    [
      `POST ${CP} ${JSON_BODY}.deletionPolicy no longer takes "Destroy"`,
      (today) => (bodyOf(today).properties.deletionPolicy = { const: 'Retain' }),
    ],
    [`POST /sign-in ${JSON_BODY}.user is gone`, (today) => delete bodyOf(today, '/sign-in').anyOf[1].properties.user],
    [
      `POST /moves ${JSON_BODY}.controlPlanes[].name is gone`,
      (today) => delete bodyOf(today, '/moves').properties.controlPlanes.items.properties.name,
    ],
    [
      'POST /migrations/{id}/resume .body has become required',
      ({ paths }) => (paths['/migrations/{id}/resume'].post.requestBody.required = true),
    ],
    [
      'POST /imports .body.application/yaml is gone',
      ({ paths }) => delete paths['/imports'].post.requestBody.content['application/yaml'],
    ],
  ])('is caught where %s', (loss, change) => {
    expect(lossesAfter(change)).toEqual([loss]);
  });

  test('may gain, loosen, rename its operations and move its schemas', () => {
    const losses = lossesAfter((today) => {
      const body = bodyOf(today);
      Object.assign(body, { required: [], properties: { ...body.properties, size: {}, deletionPolicy: {} } });
      today.components.schemas.Create = body;
      today.paths[CP].post.requestBody.content['application/json'].schema = { $ref: '#/components/schemas/Create' };
      today.paths[CP].post.operationId = 'createControlPlane';
      today.paths['/new'] = today.paths['/status'];
    });
    expect(losses).toEqual([]);
  });
});

test("a chart's lost value and lost choice are caught", () => {
  const today = recorded('values.schema.json');
  delete today.properties.oidc.properties.impersonate.properties.prefix;
  today.properties.image.properties.pullPolicy.enum.pop();
  expect(schemaLosses(recorded('values.schema.json'), today)).toEqual([
    '.image.pullPolicy no longer takes "Never"',
    '.oidc.impersonate.prefix is gone',
  ]);
});

test('a lost line is caught, and a new one is not', () => {
  expect(linesLost(['serve --port', 'serve --host'], ['serve --host', 'serve --new'])).toEqual(['serve --port']);
});
