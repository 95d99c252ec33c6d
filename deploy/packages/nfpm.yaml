# The .deb and the .rpm. scripts/dist.sh sets the variables, and paths start from the top of the checkout.
name: snaprelay
arch: ${GOARCH}
version: ${PACKAGE_VERSION}
version_schema: none
section: net
priority: optional
maintainer: The Snaprelay authors <snaprelay@example.invalid>
license: MIT
description: |-
  bandwidth-shaping sidecar for an unmodified game host
  Players connect to the relay in place of the host. It keeps the newest state
  of each object for each player, and spends that player's bandwidth on whatever
  they would otherwise see most wrongly.
recommends: [ca-certificates]
contents:
  - {src: "${BINARY}", dst: /usr/bin/relay, expand: true}
  - {src: "${BINARY}-gns", dst: /usr/bin/relay-gns, expand: true}
  - {src: "${MANUAL}", dst: /usr/share/doc/snaprelay, type: tree, expand: true}
  - {src: LICENSE, dst: /usr/share/doc/snaprelay/copyright, file_info: {mode: 0644}}
  - {dst: /etc/snaprelay, type: dir}
  - {dst: /etc/snaprelay/tls, type: dir, file_info: {mode: 0700}}
  - {src: deploy/systemd/relay.yaml, dst: /etc/snaprelay/relay.yaml, type: config|noreplace, file_info: {mode: 0644}}
  - {src: deploy/systemd/snaprelay.service, dst: /lib/systemd/system/snaprelay.service, packager: deb, file_info: {mode: 0644}}
  - {src: deploy/systemd/snaprelay.service, dst: /usr/lib/systemd/system/snaprelay.service, packager: rpm, file_info: {mode: 0644}}
rpm:
  buildhost: localhost # or the bytes would depend on the machine's name
# The unit reloads with the program kill, and relay-gns is linked to the C library.
overrides:
  deb:
    depends: [procps, libc6]
    scripts:
      postinstall: deploy/packages/deb/postinst
      preremove: deploy/packages/deb/prerm
      postremove: deploy/packages/deb/postrm
  rpm:
    depends: [/usr/bin/kill, glibc]
    scripts:
      preremove: deploy/packages/rpm/preun
      postremove: deploy/packages/rpm/postun
