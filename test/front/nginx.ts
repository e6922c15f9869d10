import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOOPBACK } from '@/server/sandbox/ports';
import { condaBuild } from '../support/conda';
import { fromManual } from './manual';

/** Runs nginx with the manual's configuration, in which only the addresses and the certificate are changed. */
export async function startNginx({ supervisor, directory, pki }, { port }, planedeckPort: number) {
  const program = await condaBuild('nginx', 'nginx');
  if (!program) throw new Error('This suite needs micromamba, mamba, conda, or nginx 1.25.1 or later on PATH.');
  const site = fromManual({
    'listen 443 ': `listen ${LOOPBACK}:${port} `,
    'planedeck.example.com': 'localhost',
    '/etc/nginx/tls/planedeck.crt': pki.serving.certFile,
    '/etc/nginx/tls/planedeck.key': pki.serving.keyFile,
    '127.0.0.1:4480': `${LOOPBACK}:${planedeckPort}`,
  });
  const folders = ['client_body', 'proxy', 'fastcgi', 'scgi', 'uwsgi'].map((use) => `${use}_temp_path nginx-${use};`);
  const file = join(directory, 'nginx.conf');
  // As one process, so that no worker outlives it.
  const main = 'daemon off; master_process off; pid nginx.pid; error_log stderr; events {}';
  // As root, nginx would look for a group named nobody, which Debian lacks.
  const user = process.getuid() === 0 ? 'user root;' : '';
  writeFileSync(file, [main, user, 'http {', 'access_log off;', ...folders, site, '}'].join('\n'));
  return supervisor.start('nginx', program, ['-p', directory, '-e', 'stderr', '-c', file]);
}
