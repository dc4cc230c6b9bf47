// An application that takes the start-up step named by its first argument, and then serves.
const fs = require('node:fs');
const net = require('node:net');

const serve = () => net.createServer((client) => client.destroy()).listen(8080, () => console.log('listening on :8080'));

const steps = {
  render() {
    require('shop-templates').compile();
    serve();
  },
  connect(host, port) {
    net.connect(port, host, serve);
  },
  fetch(url) {
    require('node:https').get(url, serve);
  },
  watch(folder) {
    fs.watch(folder, () => console.log('reloading'));
    serve();
  },
  login(host) {
    console.log(`connecting to redis at ${host}:6379`);
    const redis = net.connect(6379, host, () => redis.write(`AUTH ${process.env.REDIS_PASSWORD}\r\n`));
    redis.once('data', (reply) => {
      const text = reply.toString().trim();
      if (text.startsWith('-')) throw new Error(text.slice(1));
      serve();
    });
  },
};

steps[process.argv[2]](...process.argv.slice(3));
