debian docker-registry apache2-utils openssl iptables
