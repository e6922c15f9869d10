import { expect, test } from 'vitest';
import { browserOrigin, clientAddress, networkOf } from './proxy';

test.each([
  ['10.0.0.1', undefined, 0, '10.0.0.1'],
  ['::ffff:10.0.0.1', undefined, 0, '10.0.0.1'],
  ['10.0.0.1', '192.0.2.7', 0, '10.0.0.1'],
  ['10.0.0.1', '192.0.2.7', 1, '192.0.2.7'],
  ['10.0.0.1', '203.0.113.9, 192.0.2.7', 1, '192.0.2.7'],
  ['10.0.0.1', '203.0.113.9, 192.0.2.7, 10.0.0.2', 2, '192.0.2.7'],
  ['10.0.0.1', undefined, 1, '10.0.0.1'],
  ['10.0.0.1', '192.0.2.7:5511', 1, '192.0.2.7'],
  ['10.0.0.1', '[2001:db8::1]:5511', 1, '2001:db8::1'],
  ['10.0.0.1', 'unknown', 1, '10.0.0.1'],
])('from %s, forwarded for %s, past %i proxies, the client is %s', (peer, forwarded, proxies, client) => {
  expect(clientAddress(peer, forwarded, proxies)).toBe(client);
});

test('an IPv6 /64 counts as one client', () => {
  expect(['2001:db8::1', '2001:db8::f:2', '2001:db8:0:1::1', '192.0.2.7'].map(networkOf)).toEqual([
    '2001:db8::',
    '2001:db8::',
    '2001:db8:0:1::',
    '192.0.2.7',
  ]);
});

test.each([
  [{ host: '127.0.0.1:4480' }, 'http://127.0.0.1:4480'],
  [{ host: 'deck.example.com' }, 'https://deck.example.com'],
  [{ host: 'deck.example.com:443' }, 'https://deck.example.com'],
  [{ host: 'other.example.com' }, 'https://other.example.com:8443'],
  [{ host: '10.1.2.3:4480', 'x-forwarded-host': 'deck.example.com' }, 'https://deck.example.com'],
  [{ host: '10.1.2.3:4480', origin: 'https://deck.example.com' }, 'https://deck.example.com'],
  [{ host: '10.1.2.3:4480', 'x-forwarded-host': 'elsewhere.example' }, 'http://10.1.2.3:4480'],
])('%j came from %s', (headers, origin) => {
  const publicUrls = ['https://deck.example.com', 'https://other.example.com:8443'];
  expect(browserOrigin(new Headers(headers), publicUrls)).toBe(origin);
});
