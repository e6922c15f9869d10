import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { waitUntil } from '@/server/process/timing';
import { freePort, LOOPBACK } from '@/server/sandbox/ports';
import { removeDirectory, scratchDirectory } from './cli';
import { condaProgram } from './conda';

export const findS3Server = () => condaProgram('weed', 'seaweedfs');

/** SeaweedFS on loopback, with one bucket. It checks signatures. `env` is what a client needs. */
export async function startS3(Bucket: string) {
  const directory = scratchDirectory();
  const credentials = { accessKeyId: 'planedeck', secretAccessKey: crypto.randomUUID() };
  const limited = { accessKey: 'limited', secretKey: crypto.randomUUID() };
  const keys = [{ accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey }];
  writeFileSync(
    join(directory, 's3.json'),
    JSON.stringify({
      identities: [
        { name: 'test', credentials: keys, actions: ['Admin', 'Read', 'Write', 'List'] },
        { name: 'limited', credentials: [limited], actions: ['Read', 'Write'] },
      ],
    }),
  );
  const ports = {};
  for (const part of ['master', 'volume', 'filer', 's3'])
    for (const suffix of ['', '.grpc']) ports[`${part}.port${suffix}`] = await freePort();
  const flags = {
    ...ports,
    dir: directory,
    ip: LOOPBACK,
    'ip.bind': LOOPBACK,
    s3: true,
    's3.config': join(directory, 's3.json'),
    's3.port.iceberg': 0,
    's3.localSocket': join(directory, 's3.sock'),
    'filer.localSocket': join(directory, 'filer.sock'),
    'master.telemetry': false,
    'master.volumeSizeLimitMB': 64,
    'volume.max': 32,
    'volume.minFreeSpace': '1MiB',
  };
  const args = ['server', ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`)];
  const child = spawn(await findS3Server(), args, { cwd: directory, stdio: 'ignore' });
  const exited = once(child, 'exit');

  const endpoint = `http://${LOOPBACK}:${ports['s3.port']}`;
  const client = new S3Client({
    endpoint,
    credentials,
    region: 'us-east-1',
    forcePathStyle: true,
    maxAttempts: 1,
    requestChecksumCalculation: 'WHEN_REQUIRED',
  });
  const succeeds = (command) => client.send(command).then(Boolean, () => false);
  await waitUntil('the bucket', () => succeeds(new CreateBucketCommand({ Bucket })));
  await waitUntil('the S3 server', () => succeeds(new PutObjectCommand({ Bucket, Key: 'ready', Body: 'x' })));
  return {
    client,
    env: {
      AWS_ENDPOINT_URL_S3: endpoint,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: 'true',
    },
    /** To lay over `env`, for a client that may put, get and delete, but list nothing. */
    withoutListing: { AWS_ACCESS_KEY_ID: limited.accessKey, AWS_SECRET_ACCESS_KEY: limited.secretKey },
    async stop() {
      child.kill('SIGKILL');
      await exited;
      removeDirectory(directory);
    },
  };
}
