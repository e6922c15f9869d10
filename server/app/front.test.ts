import { expect, it } from 'vitest';
import { checkOrigin } from './front';

it.each([
  ['GET', { host: '127.0.0.1:4480' }, true],
  ['GET', { host: '[::1]:4480', 'sec-fetch-site': 'cross-site' }, true],
  ['POST', { host: 'localhost:4480', origin: 'http://localhost:4480' }, true],
  ['POST', { host: 'deck.example.com', origin: 'https://deck.example.com' }, true],
  ['GET', { host: 'rebound.example' }, false],
  ['GET', { host: 'rebound.example@localhost' }, false],
  ['GET', {}, false],
  ['POST', { host: 'localhost:4480', origin: 'http://localhost:3000' }, false],
  ['POST', { host: 'localhost:4480', origin: 'null' }, false],
  ['POST', { host: 'deck.example.com', origin: 'http://deck.example.com' }, false],
  ['DELETE', { host: 'localhost:4480', 'sec-fetch-site': 'same-site' }, false],
])('%s with %j passes: %s', (method, headers, passes) => {
  const check = expect(() => checkOrigin(method, '/api/v1/session', headers, ['https://deck.example.com']));
  (passes ? check.not : check).toThrow();
});
