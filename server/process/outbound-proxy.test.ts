import { describe, expect, it } from 'vitest';
import { proxyFor } from './outbound-proxy';

const PROXY = 'http://proxy.test:3128';

describe('proxyFor', () => {
  it.each([
    ['https://api.test', {}, undefined],
    ['https://api.test', { HTTPS_PROXY: PROXY }, PROXY],
    ['https://api.test', { https_proxy: PROXY }, PROXY],
    ['https://api.test', { HTTPS_PROXY: PROXY, https_proxy: 'http://other.test' }, PROXY],
    ['https://api.test', { HTTPS_PROXY: '', https_proxy: PROXY }, PROXY],
    ['https://api.test', { HTTPS_PROXY: 'proxy.test:3128' }, PROXY],
    ['https://api.test', { HTTPS_PROXY: 'socks5://proxy.test' }, 'socks5://proxy.test'],
    ['https://api.test', { HTTP_PROXY: PROXY, ALL_PROXY: PROXY }, undefined],
    ['https://api.test', { HTTPS_PROXY: PROXY, no_proxy: 'api.test' }, undefined],
    ['http://api.test', { HTTP_PROXY: PROXY }, PROXY],
    ['http://api.test', { HTTPS_PROXY: PROXY }, undefined],
  ])('takes %s with %j through %s', (url, env, expected) => {
    expect(proxyFor(url, env)).toBe(expected);
  });

  it.each([
    ['https://localhost:6443', '', false],
    ['https://LocalHost:6443', '', true],
    ['https://localhost.test', '', true],
    ['https://127.8.0.1', '', false],
    ['https://[::1]:6443', '', false],
    ['https://[::ffff:127.0.0.1]', '', false],
    ['https://api.test', '*', false],
    ['https://api.test', 'other.test , API.test', false],
    ['https://eu.api.test', 'api.test', false],
    ['https://myapi.test', 'api.test', true],
    ['https://api.test', '.api.test', true],
    ['https://eu.api.test', '.api.test', false],
    ['https://api.test', '*.api.test', true],
    ['https://eu.api.test', '*.api.test', false],
    ['https://api.test', 'api.test:443', false],
    ['https://api.test:6443', 'api.test:443', true],
    ['https://bücher.test', 'bücher.test', false],
    ['https://api.test', ',:443,.,10.0.0.0/8,https://api.test', true],
    ['https://10.1.2.3', '10.0.0.0/8', false],
    ['https://11.1.2.3', '10.0.0.0/8', true],
    ['https://10.1.2.3', '10/8,10.0.0.0/99,fd00::/8,.3,2.3', true],
    ['https://10.1.2.3:6443', '10.1.2.3:6443', false],
    ['https://10.1.2.3:6443', '10.1.2.3:443', true],
    ['https://[fd00::1]', 'fd00::/8', false],
    ['https://[fd00::1]', 'fd00:0::1', false],
    ['https://[fd00::1]:6443', '[fd00::1]:6443', false],
  ])('for %s with NO_PROXY=%s, uses the proxy: %s', (url, NO_PROXY, proxied) => {
    expect(proxyFor(url, { HTTPS_PROXY: PROXY, NO_PROXY })).toBe(proxied ? PROXY : undefined);
  });
});
