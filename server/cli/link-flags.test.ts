import { afterEach, expect, test, vi } from 'vitest';
import { MAX_LINKS } from './link-flags';
import { sandboxCommand } from './sandbox';
import { configOf, serveCommand } from './serve';

afterEach(() => vi.unstubAllEnvs());

const quiet = (command) => command.exitOverride().configureOutput({ writeErr: () => undefined });

function serve(line: string) {
  const command = quiet(serveCommand()).action(() => undefined);
  return configOf(command.parse(line.split(' ').filter(Boolean), { from: 'user' }).opts());
}

const DEV = '--name dev --host 0.0.0.0 --public-url https://dev.test';
const many = (count: number) => Array.from({ length: count }, (_, at) => `--link c${at}=https://c${at}.test`).join(' ');

test('links come from flags, lists and the variable, as origins', () => {
  expect(
    serve(`${DEV} --link eu=https://EU.test:443/,us=https://us.test:8443 --link lab=http://localhost:1`),
  ).toMatchObject({
    name: 'dev',
    link: [
      { name: 'eu', origin: 'https://eu.test' },
      { name: 'us', origin: 'https://us.test:8443' },
      { name: 'lab', origin: 'http://localhost:1' },
    ],
  });
  expect(serve(`${DEV} ${many(MAX_LINKS)}`).link).toHaveLength(MAX_LINKS);
  expect(serve('').link).toBeUndefined();
  vi.stubEnv('PLANEDECK_LINK', 'eu=https://eu.test, us=http://127.0.0.1:4481');
  expect(serve('--name dev').link.map(({ name }) => name)).toEqual(['eu', 'us']);
});

test.each([
  ['--name Prod', /--name.*It contains "P"/],
  ['--name=', /--name.*DNS label/],
  ['--name dev --colour mauve', /blue, green/],
  ['--colour red', /--colour needs --name/],
  ['--link eu=https://eu.test', /--link needs --name/],
  ['--name dev --host 0.0.0.0 --link eu=https://eu.test', /--link needs --public-url/],
  ['--name dev --public-url http://dev.test --link eu=https://eu.test', /--public-url must be https/],
  [`${DEV} --link https://eu.test/?a=b`, /NAME=URL/],
  [`${DEV} --link eu=https://eu.test,`, /NAME=URL/],
  [`${DEV} --link e_u=https://eu.test`, /The name "e_u" contains "_"/],
  [`${DEV} --link eu=eu.test`, /must be an https URL/],
  [`${DEV} --link eu=http://eu.test`, /Only loopback may use http/],
  [`${DEV} --link eu=https://eu.test/deck`, /no path, query or user. Give https:\/\/eu.test\./],
  [`${DEV} --link eu=https://eu.test?a=b`, /no path, query or user/],
  [`${DEV} --link eu=https://me@eu.test`, /no path, query or user/],
  [`${DEV} --link eu=https://*.test`, /no wildcard/],
  [`${DEV} --link eu=https://eu.test;sandbox`, /one host name/],
  [`${DEV} --link eu=http://[::1]:4481`, /IPv4/],
  [`${DEV} --link eu=https://eu.test --link eu=https://us.test`, /Give eu only once/],
  [`${DEV} --link eu=https://eu.test,us=https://eu.test/`, /eu and us have the same URL/],
  [`${DEV} --link dev=https://eu.test`, /own name/],
  [`${DEV} --link eu=https://dev.test`, /this Planedeck itself/],
  ['--name dev --link eu=http://localhost:4480', /this Planedeck itself/],
  [`${DEV} --link eu=https://dev.test:8443`, /own host name/],
])('serve %s is refused', (line, message) => expect(() => serve(line)).toThrow(message));

test('there is a limit on the number of links', () => {
  expect(() => serve(`${DEV} ${many(MAX_LINKS + 1)}`)).toThrow(`at most ${MAX_LINKS} links`);
});

test.each([
  ['--link eu=http://127.0.0.1:4481', /--link needs --name/],
  ['--name dev --port 4481 --link eu=http://127.0.0.1:4481', /this Planedeck itself/],
])('sandbox %s is refused before anything starts', (line, message) => {
  expect(() => quiet(sandboxCommand()).parse(line.split(' '), { from: 'user' })).toThrow(message);
});
